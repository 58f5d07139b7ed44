/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Turns registers and stack bytes into frames. It trusts neither, and never guesses a frame. */
#ifndef PROFCTL_UNWIND_UNWIND_H
#define PROFCTL_UNWIND_UNWIND_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <linux/dtrace_profile.h>

#include "binary/cfi/frame_table.h"
#include "binary/cfi/rule_cache.h"
#include "unwind/depth.h"

/* A key names a frame alike in every process. That of a return address has this bit. */
#define KEY_RETURN (UINT64_C(1) << 62)

/* Executable memory. */
struct code_region {
	uint64_t start, end;
	uint64_t bias; /* an address here, less this, is the one that the linker gave it */
	struct frame_table *table; /* NULL for generated code, and for a file that can't be read */
	bool is_generated;
	uint64_t key_bias; /* an address here, plus this, is its key; 0 if it is not so simple */
};

static inline bool region_holds(const struct code_region *region, uint64_t address)
{
	return address >= region->start && address < region->end;
}

struct code_finder {
	/* Returns NULL for an address that is not in executable memory. */
	const struct code_region *(*find)(void *context, uint64_t address);
	/* For a frame with no region or no key_bias. May be NULL if nobody wants keys. */
	uint64_t (*key)(void *context, const struct code_region *region, uint64_t address,
			bool is_return);
	void *context;
	uint64_t layout; /* an id that no other set of regions ever has, or 0 */
};

/* The region is NULL only for a leaf. A return address's call may be in another function. */
static inline uint64_t code_key(const struct code_finder *code, const struct code_region *region,
				uint64_t address, bool is_return)
{
	if (region && region->key_bias)
		return address + region->key_bias + (is_return ? KEY_RETURN : 0);
	return code->key ? code->key(code->context, region, address, is_return) : 0;
}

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

#define TRAIL_BITS 12

/*
 * What is known of calls, by the low bits of their return addresses' keys. A key made by key_bias
 * stands for the same code for ever, so nothing here goes stale. A zeroed one is empty.
 */
struct known_calls {
	uint64_t framed[1 << 14]; /* keys, of calls from functions with a frame record */
	struct cached_rule common[1 << 12]; /* of calls with the common kind of rule */
	struct trail *trails[1 << TRAIL_BITS];
	uint32_t misses; /* of the trails */
};

void known_calls_deinit(struct known_calls *known);

struct frames {
	uint32_t depth, limit; /* the caller sets a limit, from 1 to MAX_USER_FRAMES */
	enum stack_end end;
	const uint64_t *addresses, *keys; /* they last until the next stack */

	const struct code_region *last_region;
	struct {
		uint64_t addresses[MAX_USER_FRAMES], keys[MAX_USER_FRAMES];
	} walked;
	struct known_calls known; /* kept from one stack to the next */
};

/* By call-frame information; by frame pointers where there is none, and past the copied bytes. */
void unwind(const struct thread_state *state, const struct code_finder *code, struct frames *out);

/* With no bytes at all: keeps as much of the module's chain as can be believed. */
void unwind_chain(const struct frame_chain *chain, const struct code_finder *code,
		  struct frames *out);

#endif
