/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Samples with their names: what a recording holds, and what reports and formats are made from.
 * Things refer to each other by position, and only to those added earlier. Strings are any bytes.
 */
#ifndef PROFCTL_PROFILE_PROFILE_H
#define PROFCTL_PROFILE_PROFILE_H

#include "base/memory.h"
#include "base/table.h"
#include "binary/object.h"
#include "source/event.h"

enum code_kind {
	CODE_UNKNOWN, /* user code whose mappings were lost */
	CODE_KERNEL,
	CODE_USER,
	CODE_JIT,
};

struct profile_module {
	const char *name; /* a base name; empty if unknown */
	const char *path; /* as it was mapped, which is only a hint; may be empty */
	struct build_id build_id;
	enum code_kind kind;
};

struct profile_function {
	const char *name; /* empty if unknown: then it is shown by its start */
	uint64_t start;
	uint32_t module;
};

/* In a user's file, addresses are the linker's. Elsewhere they are those that the code ran at. */
struct profile_place {
	uint64_t address;
	uint64_t file_offset; /* 0 where there is no file */
	uint32_t function;
	bool is_return; /* the call is just before the address */
};

struct profile_stack {
	const uint32_t *places; /* the leaf first: the kernel's, then the user's */
	uint16_t kernel_depth, user_depth;
	bool kernel_truncated, user_truncated, user_incomplete;
	uint8_t loss; /* enum stack_loss; if there is one, the only frame is [lost] */
};

/* A thread as it was at some time: a new name or priority makes another of these. */
struct profile_thread {
	uint32_t pid, tid;
	char comm[16]; /* padded with NULs */
	bool foreign;
	struct task_details task; /* but for cpu_time_ns */
	const char *cgroup; /* its path; empty if unknown */
};

struct profile_sample {
	uint64_t time;
	uint64_t interval_ns;
	uint64_t user_pc; /* as it ran; 0 in the kernel */
	uint64_t cpu_time_ns;
	uint32_t lateness_ns;
	uint32_t stack, thread;
	uint16_t cpu;
	uint8_t context; /* enum dtp_context */
	uint8_t doublings; /* it stands for 2 to this power periods; only lost time has any */
};

#define UNKNOWN_CPU UINT16_MAX

struct profile_loss {
	uint64_t time;
	uint32_t cpu;
	struct loss loss;
	/* Samples and lost periods in a part of the file that cannot be read, and when it began. */
	uint64_t damaged, damaged_since;
};

enum probe_role {
	ROLE_STATIC,
	ROLE_ENTRY,
	ROLE_RETURN,
};

/* A probe in a user program. It is listed even if it was never hit. */
struct profile_probe {
	const char *provider, *module, *function, *name;
	uint32_t pid;
	enum probe_role role;
};

struct profile_hit {
	uint64_t time;
	size_t first_argument; /* in the profile's arguments; a return's are value and offset */
	uint32_t thread, probe;
	uint32_t callee, call_site; /* 1 + a place, for the hooks of -finstrument-functions; or 0 */
	uint16_t cpu;
	uint16_t unread; /* a bit for each argument that has no value */
	uint8_t argument_count;
};

struct profile_hit_loss {
	uint64_t time;
	uint32_t cpu;
	uint64_t dropped, missed_returns;
};

enum call_shape {
	CALL_WHOLE,
	CALL_NO_ENTRY, /* it began before the recording */
	CALL_NO_RETURN, /* it was over by the time given, or the recording was */
	CALL_MARKER, /* one hit that is no end of a call */
};

/* An end that was not seen is a copy of the other, but for its time. */
struct profile_call {
	struct profile_hit entry, exit;
	int64_t opened, closed; /* these nest exactly, even where times are equal */
	uint32_t pid, tid;
	enum call_shape shape;
};

struct profile_header {
	const char *host, *kernel_release, *tool_version;
	const char *target; /* in words: a command line, "pid 12", "the whole system" */
	uint32_t target_pid; /* or 0 */
	uint32_t online_cpus, hz;
	uint64_t interval_ns;
	bool has_idle; /* samples of the idle loop were kept */
	bool has_foreign_misses; /* missed periods were counted whatever ran, as before 1.2 */
	uint64_t start_time; /* on the samples' clock */
	int64_t wall_offset_ns; /* from that to the time since 1970 */
};

#define PROFILE_LIST(type, name) \
	struct type *name##s; \
	size_t name##_count, name##_capacity

/* With no search for an equal one. */
#define PROFILE_APPEND(profile, name, item) \
	((profile)->name##s = xgrow((profile)->name##s, &(profile)->name##_capacity, \
				    (profile)->name##_count + 1, sizeof(item)), \
	 (profile)->name##s[(profile)->name##_count++] = (item))

struct profile {
	struct profile_header header;
	uint64_t end_time;
	bool has_gap; /* its file lacks a part, and not just its end */
	PROFILE_LIST(profile_module, module);
	PROFILE_LIST(profile_function, function);
	PROFILE_LIST(profile_place, place);
	PROFILE_LIST(profile_stack, stack);
	PROFILE_LIST(profile_thread, thread);
	PROFILE_LIST(profile_sample, sample); /* in time order */
	struct profile_loss *losses;
	size_t loss_count, loss_capacity;

	PROFILE_LIST(profile_probe, probe);
	PROFILE_LIST(profile_hit, hit); /* in time order */
	PROFILE_LIST(profile_call, call); /* see profile/calls.h */
	uint64_t *arguments;
	size_t argument_count, argument_capacity;
	struct profile_hit_loss *hit_losses;
	size_t hit_loss_count, hit_loss_capacity;

	struct table known; /* the position of each thing but the samples, by its contents */
};

/* The header's strings start out empty. */
void profile_init(struct profile *profile);
void profile_deinit(struct profile *profile);

/* Gives the profile's one copy of that text. */
const char *profile_text(struct profile *profile, const char *text);

/* Each copies what it is given, and returns its position: that of an equal one, if there is any. */
uint32_t profile_add_module(struct profile *profile, const struct profile_module *module);
uint32_t profile_add_function(struct profile *profile, const struct profile_function *function);
uint32_t profile_add_place(struct profile *profile, const struct profile_place *place);
uint32_t profile_add_stack(struct profile *profile, const struct profile_stack *stack);
uint32_t profile_add_thread(struct profile *profile, const struct profile_thread *thread);

/* Marks, for what is not known. They are added when first asked for. */
uint32_t profile_lost_place(struct profile *profile);
uint32_t profile_lost_stack(struct profile *profile, enum stack_loss loss);
struct profile_thread profile_unknown_thread(void);

/* Gives a copy of a stack's places that lasts as long as the profile. */
const uint32_t *profile_keep_places(struct profile *profile, const struct profile_stack *stack);

void profile_add_sample(struct profile *profile, const struct profile_sample *sample);
void profile_add_loss(struct profile *profile, const struct profile_loss *loss);

/* Equal probes stay apart. */
uint32_t profile_add_probe(struct profile *profile, const struct profile_probe *probe);
void profile_add_hit(struct profile *profile, struct profile_hit hit, const uint64_t *arguments);
void profile_add_hit_loss(struct profile *profile, const struct profile_hit_loss *loss);

/* Over all CPUs. */
struct profile_hit_loss profile_lost_hits(const struct profile *profile);

static inline uint32_t profile_depth(const struct profile_stack *stack)
{
	return stack->kernel_depth + stack->user_depth;
}

#endif
