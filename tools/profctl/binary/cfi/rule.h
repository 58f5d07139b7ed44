/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* How to get from one address's frame to its caller's. */
#ifndef PROFCTL_BINARY_CFI_RULE_H
#define PROFCTL_BINARY_CFI_RULE_H

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <stdbool.h>
#include <stdint.h>

#include "binary/cfi/arch.h"

enum rule_kind {
	RULE_NONE, /* nothing is known: try the frame pointer */
	RULE_OFFSETS, /* the CFA is a register plus a constant, and the rest lies at offsets from it
		       */
	RULE_GENERAL,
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
};

/* Where the callee-saved registers are, in words from the CFA; 0 for one that has not changed. */
struct saved_slots {
	_Alignas(8) int8_t words[ARCH_SAVED_COUNT];
};

struct expression {
	const Dwarf_Op *ops;
	size_t count;
};

#define MAX_EXPRESSION_OPS 64

/* libdw starts each register's expression by pushing the CFA. */
static inline bool expression_is_at_fp(const struct expression *expression)
{
	return expression->count == 2 && expression->ops[1].atom == DW_OP_breg0 + ARCH_FP;
}

/* A register with no expression has not changed, if it is one that calls preserve. */
struct general_rule {
	struct expression cfa, return_address, regs[ARCH_REG_COUNT];
};

struct rule {
	uint8_t kind, flags;
	int32_t cfa_offset;
	int32_t return_offset, fp_offset; /* from the CFA; fp_offset is 0 if it has not changed */
	union {
		struct saved_slots saved;
		const struct general_rule *general;
	};
};

/* Nearly all are: they take nothing but sp, the frame pointer and the stack. */
static inline bool rule_is_common(const struct rule *rule)
{
	return rule->kind == RULE_OFFSETS && !(rule->flags & ~(RULE_FROM_FP | RULE_KEEPS_FP));
}

/* For x86-64 code that has pushed so many bytes since it was called, and saved nothing. */
static inline struct rule rule_after_pushing(int32_t bytes)
{
	return (struct rule){ .kind = RULE_OFFSETS,
			      .cfa_offset = bytes + WORD,
			      .return_offset = -WORD };
}

#endif
