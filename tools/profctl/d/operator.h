/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What D's integer operators compute: one definition for constant folding and for running. */
#ifndef PROFCTL_D_OPERATOR_H
#define PROFCTL_D_OPERATOR_H

#include <stdbool.h>
#include <stdint.h>

enum operator_id {
	OP_ADD,
	OP_SUBTRACT,
	OP_MULTIPLY,
	OP_DIVIDE,
	OP_REMAINDER,
	OP_AND,
	OP_OR,
	OP_XOR,
	OP_SHIFT_LEFT,
	OP_SHIFT_RIGHT,
	OP_EQUAL,
	OP_NOT_EQUAL,
	OP_LESS,
	OP_LESS_EQUAL,
	OP_GREATER,
	OP_GREATER_EQUAL,
	OP_LOGICAL_XOR,
};

static inline bool operator_divides(enum operator_id op)
{
	return op == OP_DIVIDE || op == OP_REMAINDER;
}

static inline bool operator_shifts(enum operator_id op)
{
	return op == OP_SHIFT_LEFT || op == OP_SHIFT_RIGHT;
}

static inline bool operator_compares(enum operator_id op)
{
	return op >= OP_EQUAL && op <= OP_GREATER_EQUAL;
}

/*
 * A divisor must not be 0. What C leaves undefined is defined: overflow wraps at 64 bits, and shift
 * counts are taken modulo 64.
 */
uint64_t operator_apply(enum operator_id op, bool is_signed, uint64_t left, uint64_t right);

/* Applies a comparison to two strings. */
bool operator_compare_strings(enum operator_id op, const char *left, const char *right);

#endif
