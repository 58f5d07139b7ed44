// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "lang/operator.h"

#include <string.h>

/* Dividing the least integer by -1 would trap. */
static uint64_t quotient(bool is_signed, uint64_t left, uint64_t right)
{
	if (!is_signed)
		return left / right;
	return (int64_t)right == -1 ? -left : (uint64_t)((int64_t)left / (int64_t)right);
}

static bool less(bool is_signed, uint64_t left, uint64_t right)
{
	return is_signed ? (int64_t)left < (int64_t)right : left < right;
}

static uint64_t apply_wide(enum operator_id op, bool is_signed, uint64_t left, uint64_t right)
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
		return left == right;
	case OP_NOT_EQUAL:
		return left != right;
	case OP_LESS:
		return less(is_signed, left, right);
	case OP_LESS_EQUAL:
		return left == right || less(is_signed, left, right);
	case OP_GREATER:
		return left != right && !less(is_signed, left, right);
	case OP_GREATER_EQUAL:
		return !less(is_signed, left, right);
	case OP_LOGICAL_XOR:
		return !left != !right;
	}
	__builtin_unreachable();
}

uint64_t operator_apply(enum operator_id op, struct type type, uint64_t left, uint64_t right)
{
	return type_wrap(type, apply_wide(op, type.is_signed, left, right));
}

bool operator_compare_strings(enum operator_id op, const char *left, const char *right)
{
	return apply_wide(op, true, (int64_t)strcmp(left, right), 0);
}
