/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * What a JIT compiler has said of its code, in a perf map or a jitdump: which function lay at an
 * address, and when. All times are on the clock of events.
 */
#ifndef PROFCTL_TARGET_JIT_CODE_H
#define PROFCTL_TARGET_JIT_CODE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define JITDUMP_MAGIC 0x4A695444
/* Of a line, or of a record up to the end of its name. The rest is cut. */
#define JIT_MAX_RECORD_BYTES 4096
#define JIT_MAX_BYTES (256U << 20)

enum jit_format {
	JIT_DUMP, /* first, since it knows more */
	JIT_PERF_MAP,
	JIT_FORMATS,
};

/* Both ends are included. */
struct jit_period {
	uint64_t from, until;
};

struct jit_function {
	const char *name; /* any bytes; lasts until the next jit_code_take() */
	uint64_t start, end;
};

struct jit_code;

/*
 * start_time is the process's. Past max_bytes of memory, all that was said so far is forgotten to
 * make room.
 */
struct jit_code *jit_code_create(enum jit_format format, uint64_t start_time, size_t max_bytes);
void jit_code_destroy(struct jit_code *code); /* takes NULL */

/*
 * Takes the next piece of the file, of any size, which was written at some time in the period.
 * That is all that is known of the age of a perf map's line. A jitdump has times of its own.
 */
void jit_code_take(struct jit_code *code, const char *bytes, size_t length,
		   struct jit_period written);

/* The file has been rewritten, and the next piece is its start. */
void jit_code_restart(struct jit_code *code);

/*
 * The function that was at the address whenever code ran there in the period. False if there is
 * none, if there may have been several, or if the period goes past the last whole record of a
 * jitdump that breaks off. So the shorter the period, the more is named: best is one sample's
 * time. Calls may come in any order. For a return address, ask about the byte before it.
 */
bool jit_code_find(const struct jit_code *code, uint64_t address, struct jit_period period,
		   struct jit_function *found);

/* Whether a jitdump has a record from before the process's start or after its own writing. */
bool jit_code_has_impossible_times(const struct jit_code *code);

#endif
