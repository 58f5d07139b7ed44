/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Turns registers and stack bytes into frames. It trusts neither, and never guesses a frame. */
#ifndef PROFCTL_UNWIND_UNWIND_H
#define PROFCTL_UNWIND_UNWIND_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <linux/dtrace_profile.h>

#include "target/region.h"
#include "unwind/depth.h"

enum stack_end {
	STACK_WHOLE, /* it reaches the thread's entry point */
	STACK_TRUNCATED, /* a limit on frames or bytes cut it */
	STACK_INCOMPLETE, /* the rest could not be followed */
};

/* The PC, then the return addresses that the module found by frame pointers. */
struct frame_chain {
	const uint64_t *frames;
	uint32_t depth;
	enum stack_end end; /* STACK_WHOLE says only that it ended at a zero */
};

struct stack_piece {
	uint64_t address;
	size_t size;
	const uint8_t *bytes;
};

struct thread_state {
	uint64_t pc;
	const uint64_t *regs; /* by DWARF number */
	size_t reg_count;
	bool is_32bit;
	const struct stack_piece *pieces;
	size_t piece_count;
	bool pieces_truncated; /* the limit on bytes cut the copy */
	struct frame_chain chain; /* may be empty */
};

struct unwound_frame {
	uint64_t address; /* in the process */
	const struct code_region *region; /* NULL only for a leaf that is in no executable memory */
	/*
	 * If so, the frame's function and line are those of the byte before: a call can be the last
	 * instruction of its function. False for a leaf, for code that a signal interrupted, and
	 * for a signal trampoline.
	 */
	bool is_return;
	uint64_t sp, fp; /* in this frame; 0 if unknown */
};

struct unwound_stack {
	uint32_t depth, limit; /* the caller sets a limit, from 1 to MAX_USER_FRAMES */
	enum stack_end end;
	struct unwound_frame frames[MAX_USER_FRAMES]; /* the leaf comes first */
};

/* By call-frame information; by frame pointers where there is none, and past the copied bytes. */
void unwind(const struct thread_state *state, const struct code_finder *code,
	    struct unwound_stack *out);

/* With no bytes at all: keeps as much of the module's chain as can be believed. */
void unwind_chain(const struct frame_chain *chain, const struct code_finder *code,
		  struct unwound_stack *out);

#endif
