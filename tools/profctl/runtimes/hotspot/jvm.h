/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * One JVM, and what we have read of it: methods, blobs of code, and the sites in those.
 *
 * Classes are unloaded and code is freed, and their addresses are used again. So each method and
 * blob is checked once in every round that needs it. A sample is older than that check, which
 * leaves two cases for one that was there in the last few rounds. If it has gone, perhaps with the
 * process, it still names this round's samples. If another has its place, neither does.
 */
#ifndef PROFCTL_RUNTIMES_HOTSPOT_JVM_H
#define PROFCTL_RUNTIMES_HOTSPOT_JVM_H

#include "binary/cfi/rule.h"
#include "runtimes/hotspot/vm.h"

#define RECENT_ROUNDS 3

struct jvm {
	struct runtime_sample *sample; /* the one in hand */
	struct vm vm;
	const char *failure; /* why vm could not be read */
	unsigned int attempts;
	uint64_t retry_round;
	struct table methods, scopes, sites;
	void *blobs; /* a tsearch() tree */
};

struct method {
	struct script_function *function;
	uint64_t bytecodes, size;
};

enum blob_kind {
	BLOB_STUB,
	BLOB_METHOD, /* compiled, or the wrapper of a native one */
	BLOB_INTERPRETER,
	BLOB_DISPATCH, /* has no frame, and jumps to a method */
	BLOB_ADAPTER, /* the same, but it moves the arguments and the stack pointer */
};

/* A method and its line, in compiled code. */
struct scope {
	struct script_function *function;
	uint32_t line;
	const struct scope *caller; /* that it is inlined into */
};

/* A PcDesc: a call or a safepoint, at which the compiler has recorded the scope. */
struct point {
	int32_t pc, scope; /* offsets */
};

struct blob {
	uint64_t start, end; /* of its code */
	uint64_t block, identity[3];
	uint64_t checked_round, seen_round, doubtful_round;
	bool is_dropped;
	enum blob_kind kind;
	uint32_t frame_bytes; /* with the return address */

	/* The rest is a method's. */
	uint64_t method, entry, frame_complete, call_stubs, handlers, deopt_handlers[2];
	uint32_t original_pc; /* where a deoptimised frame keeps it, from its stack pointer */
	uint64_t scopes, metadata;
	struct point *points;
	size_t point_count;
	struct script_function *function;
};

/* A PC in a blob. */
struct site {
	struct blob *blob;
	struct rule rule; /* RULE_OFFSETS or RULE_NONE */
	bool is_plausible; /* if it is taken for a return address, it can be one */
	bool has_method; /* a frame of the blob's method is on the stack */
	const struct scope *scope; /* NULL if it could not be read */
};

static inline bool jvm_is_recent(const struct jvm *jvm, uint64_t round)
{
	return jvm->sample->round - round <= RECENT_ROUNDS;
}

/* The zeroed value is added if it is not there, and is charged to the process. */
static inline uint64_t *jvm_reach(struct jvm *jvm, struct table *table, const uint64_t *words,
				  size_t length)
{
	struct table_key key = table_key(words, length);
	uint64_t *value = table_find(table, &key);

	if (value)
		return value;
	jvm->sample->process->bytes += table_row_bytes(table, &key);
	return table_add(table, &key);
}

/* These return NULL for what cannot be verified. */
const struct method *method_at(struct jvm *jvm, uint64_t address);
struct blob *blob_at(struct jvm *jvm, uint64_t pc);
const struct site *site_at(struct jvm *jvm, uint64_t pc, bool is_return);

/* Whether it is the blob that this round's samples ran. */
bool blob_is_current(const struct jvm *jvm, const struct blob *blob);

#endif
