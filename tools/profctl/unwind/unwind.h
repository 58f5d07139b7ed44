/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Turns registers and stack bytes into frames. It trusts neither, and never guesses a frame. */
#ifndef PROFCTL_UNWIND_UNWIND_H
#define PROFCTL_UNWIND_UNWIND_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "unwind/frame_table.h"

/* Executable memory. */
struct code_region {
	uint64_t start, end;
	uint64_t bias; /* an address here, less this, is the one that the linker gave it */
	struct frame_table *table; /* NULL for generated code, and for a file that can't be read */
	bool is_generated;
};

struct code_finder {
	/* Returns NULL for an address that is not in executable memory. */
	const struct code_region *(*find)(void *context, uint64_t address);
	void *context;
};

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

struct frame {
	uint64_t address;
	const struct code_region *region; /* NULL only for a leaf outside every region */
	bool is_return; /* the call is just before this address, maybe in another function */
};

struct frames {
	struct frame *items;
	uint32_t depth, limit; /* the caller sets items, and a limit of at least 1 */
	enum stack_end end;
};

/* By call-frame information; by frame pointers where there is none, and past the copied bytes. */
void unwind(const struct thread_state *state, const struct code_finder *code, struct frames *out);

/* With no bytes at all: keeps as much of the module's chain as can be believed. */
void unwind_chain(const struct frame_chain *chain, const struct code_finder *code,
		  struct frames *out);

#endif
