/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Many different call paths through real functions, and what the module would see at their ends. */
#ifndef TESTS_BENCH_REPLAY_CALLS_H
#define TESTS_BENCH_REPLAY_CALLS_H

#include <ucontext.h>

#include "binary/cfi/arch.h"
#include "unwind/unwind.h"

#define MAX_DEPTH 64

struct snapshot {
	uint64_t frames[MAX_DEPTH]; /* the truth, from libgcc's unwinder */
	uint32_t depth;
	uint32_t chain_depth; /* how many of them frame pointers lead to */
	uint64_t regs[ARCH_REG_COUNT];
	uint64_t *words; /* the stack, from sp up; the caller frees it */
	size_t word_count;
	uint16_t returns[2 * MAX_DEPTH]; /* which of the words are return addresses */
	uint32_t return_count;
};

struct descent {
	uint64_t path; /* picks the functions */
	uint32_t calls;
	ucontext_t leaf;
	struct snapshot *snapshot;
};

/* One source, compiled with frame pointers and without. Each ends in snapshot_take(). */
void descend_framed(struct descent *descent);
void descend_frameless(struct descent *descent);

void snapshot_take(struct descent *descent);

/* Fills in a snapshot of this many frames, or as few as can be. A number picks the path. */
void snapshot_make(struct snapshot *snapshot, void (*descend)(struct descent *descent),
		   uint64_t number, uint32_t depth);

static inline uint64_t next_random(uint64_t *state)
{
	*state = *state * 6364136223846793005U + 1442695040888963407U;
	return *state >> 33;
}

#endif
