/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * A rule says how to get from the frame of one address to its caller's frame. It counts from the
 * CFA, the canonical frame address, which is the value that sp had just before the call.
 */
#ifndef PROFCTL_BINARY_CFI_RULE_H
#define PROFCTL_BINARY_CFI_RULE_H

#include <stdbool.h>

#include "base/arena.h"
#include "binary/cfi/arch.h"

enum rule_kind {
	RULE_NONE, /* nothing is known: try the frame pointer */
	RULE_OFFSETS, /* the CFA is sp or fp plus a constant, and the rest lies at offsets from it
		       */
	RULE_GENERAL, /* anything else, as a whole row of the CFI */
	RULE_OUTERMOST,
	RULE_DEAD_END, /* neither the rule nor the frame pointer can be believed */
};

enum rule_flag {
	RULE_FROM_FP = 1 << 0, /* the CFA is counted from the frame pointer, not from sp */
	RULE_KEEPS_FP = 1 << 1, /* the frame pointer points to this function's frame record */
	RULE_SIGNAL = 1 << 2, /* a signal trampoline */
	RULE_INTERRUPTS = 1 << 3, /* the caller made no call, so its address is exact */
	RULE_SWITCHES = 1 << 4, /* the caller may be on another stack */
	RULE_GO = 1 << 5, /* the frame pointer is zero in the outermost frame and nowhere else */
	RULE_CLONE = 1 << 6, /* outermost in the new thread, where the system call gave 0 */
	RULE_CALLS_BACK = 1 << 7, /* it switches to a goroutine's stack, and not from one */
};

/* Where the callee-saved registers are, in words from the CFA; 0 for one that has not changed. */
struct saved_slots {
	_Alignas(8) int8_t words[ARCH_SAVED_COUNT];
};

#define MAX_EXPRESSION_BYTES UINT8_MAX

enum location_kind {
	LOCATION_UNCHANGED, /* if it is a register that calls preserve */
	LOCATION_UNDEFINED,
	LOCATION_CFA, /* the CFA plus the offset */
	LOCATION_REGISTER, /* a register of this frame plus the offset */
	LOCATION_EXPRESSION, /* in DWARF's bytecode */
};

/* How to work out a value that the caller's frame had. */
struct location {
	uint8_t kind;
	bool is_in_memory; /* the result is not the value, but the address where it was saved */
	uint8_t reg, expression_size;
	int32_t offset;
	const uint8_t *expression;
};

/* On x86-64, the return address has a column of its own after the registers. */
#define ROW_COLUMNS (ARCH_REG_COUNT + 1)

/* All that the CFI says about one address. */
struct row {
	struct location cfa, regs[ROW_COLUMNS];
	uint8_t return_column;
	bool is_signal;
};

static inline const struct location *row_return_address(const struct row *row)
{
	return &row->regs[row->return_column];
}

/* Whether an expression says no more than that a value was saved at a register + *offset. */
bool location_is_at(const struct location *where, unsigned int reg, int64_t *offset);

struct rule {
	uint8_t kind, flags;
	int32_t cfa_offset;
	int32_t return_offset, fp_offset; /* from the CFA; fp_offset is 0 if it has not changed */
	union {
		struct saved_slots saved;
		const struct row *row;
	};
};

/* Nearly all are: they take nothing but sp, the frame pointer and the stack. */
static inline bool rule_is_common(const struct rule *rule)
{
	return rule->kind == RULE_OFFSETS && !(rule->flags & ~(RULE_FROM_FP | RULE_KEEPS_FP));
}

static inline bool rule_is_unknown(const struct rule *rule)
{
	return rule->kind == RULE_NONE && !rule->flags;
}

/* Its offsets count from where sp was before the switch. See unwind/goroutine.h. */
static inline bool rule_switches_in_go(const struct rule *rule)
{
	return rule->flags & RULE_GO && rule->flags & RULE_SWITCHES;
}

/* For x86-64 code that has pushed so many bytes since it was called, and saved nothing. */
static inline struct rule rule_after_pushing(int32_t bytes)
{
	return (struct rule){ .kind = RULE_OFFSETS,
			      .cfa_offset = bytes + WORD,
			      .return_offset = -WORD };
}

struct cached_rule {
	uint64_t key; /* the address plus 1; 0 in an empty slot */
	struct rule rule;
};

/* Rules by address. Every frame of every sample comes here, so a hit is inline. */
struct rule_cache {
	struct cached_rule *slots;
	size_t mask, count;
	struct arena arena; /* what general rules point to */
	size_t arena_bytes;
};

void rule_cache_init(struct rule_cache *cache);
void rule_cache_deinit(struct rule_cache *cache);

/* Adds a zeroed rule for a new address. Earlier rules may move, or be forgotten. */
struct rule *rule_cache_add(struct rule_cache *cache, uint64_t address);

/* Returns a copy that lasts as long as the newest rule. */
const void *rule_cache_keep(struct rule_cache *cache, const void *bytes, size_t size);

/* The key's slot, or the empty one where it belongs. */
static inline struct cached_rule *rule_cache_slot(const struct rule_cache *cache, uint64_t key)
{
	for (size_t at = (key * 0x61c88647) >> 20;; at++) {
		struct cached_rule *slot = &cache->slots[at & cache->mask];

		if (__builtin_expect(slot->key == key, 1) || !slot->key)
			return slot;
	}
}

#endif
