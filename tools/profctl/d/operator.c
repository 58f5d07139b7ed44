// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "d/operator.h"

#include <string.h>

/* Dividing the least integer by -1 would trap. */
static uint64_t quotient(bool is_signed, uint64_t left, uint64_t right)
{
	if (!is_signed)
		return left / right;
	return (int64_t)right == -1 ? -left : (uint64_t)((int64_t)left / (int64_t)right);
}

static int order_of(bool is_signed, uint64_t left, uint64_t right)
{
	if (left == right)
		return 0;
	return (is_signed ? (int64_t)left < (int64_t)right : left < right) ? -1 : 1;
}

/* The order is as strcmp() gives it. */
static bool comparison_holds(enum operator_id op, int order)
{
	if (order < 0)
		return op == OP_NOT_EQUAL || op == OP_LESS || op == OP_LESS_EQUAL;
	if (order > 0)
		return op == OP_NOT_EQUAL || op == OP_GREATER || op == OP_GREATER_EQUAL;
	return op == OP_EQUAL || op == OP_LESS_EQUAL || op == OP_GREATER_EQUAL;
}

uint64_t operator_apply(enum operator_id op, bool is_signed, uint64_t left, uint64_t right)
{
	switch (op) {
	case OP_ADD:
		return left + right;
	case OP_SUBTRACT:
		return left - right;
	case OP_MULTIPLY:
		return left * right;
	case OP_DIVIDE:
		return quotient(is_signed, left, right);
	case OP_REMAINDER:
		return left - quotient(is_signed, left, right) * right;
	case OP_AND:
		return left & right;
	case OP_OR:
		return left | right;
	case OP_XOR:
		return left ^ right;
	case OP_SHIFT_LEFT:
		return left << (right % 64);
	case OP_SHIFT_RIGHT:
		return is_signed ? (uint64_t)((int64_t)left >> (right % 64)) : left >> (right % 64);
	case OP_EQUAL:
	case OP_NOT_EQUAL:
	case OP_LESS:
	case OP_LESS_EQUAL:
	case OP_GREATER:
	case OP_GREATER_EQUAL:
		return comparison_holds(op, order_of(is_signed, left, right));
	case OP_LOGICAL_XOR:
		return !left != !right;
	}
	__builtin_unreachable();
}

bool operator_compare_strings(enum operator_id op, const char *left, const char *right)
{
	return comparison_holds(op, strcmp(left, right));
}
