/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What the unwinder needs to know of an address space: where its code is, and that code's CFI. */
#ifndef PROFCTL_TARGET_REGION_H
#define PROFCTL_TARGET_REGION_H

#include <stdbool.h>
#include <stdint.h>

struct cursor;
struct frame_table;

/* Executable memory. */
struct code_region {
	uint64_t start, end;
	uint64_t bias; /* an address here, less this, is the one that the linker gave it */
	struct frame_table *table; /* NULL for generated code, and for a file that can't be read */
	bool is_generated;
};

static inline bool region_holds(const struct code_region *region, uint64_t address)
{
	return address >= region->start && address < region->end;
}

enum generated_step {
	STEP_NOT_MINE, /* the cursor is as it was, and the frame pointer is tried */
	STEP_DONE,
	STEP_FAILED, /* the stack ends here, incomplete */
};

struct code_finder {
	/* Returns NULL for an address that is not in executable memory. */
	const struct code_region *(*find)(void *context, uint64_t address);
	void *context;
	/*
	 * Moves the cursor from a frame of generated code to its caller's, for a runtime that knows
	 * how: sets the PC, the stack and frame pointers, and which registers are known. May be
	 * NULL.
	 */
	enum generated_step (*step_generated)(void *context, struct cursor *cursor);
	void *step_context;
};

#endif
