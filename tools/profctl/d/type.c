// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "d/type.h"

struct type type_promoted(struct type type)
{
	return type.size < type_int().size ? type_int() : type;
}

struct type type_common(struct type left, struct type right)
{
	left = type_promoted(left);
	right = type_promoted(right);
	if (left.size != right.size)
		return left.size > right.size ? left : right;
	return left.is_signed ? right : left;
}

const char *type_name(struct type type)
{
	static const char *const user_symbols[] = {
		[GRAIN_ADDRESS] = "a user address",
		[GRAIN_FUNCTION] = "a user function",
		[GRAIN_MODULE] = "a user module",
	};
	static const char *const symbols[] = {
		[GRAIN_ADDRESS] = "a kernel address",
		[GRAIN_FUNCTION] = "a kernel function",
		[GRAIN_MODULE] = "a kernel module",
	};
	static const char *const names[] = {
		[TYPE_VOID] = "an action",	    [TYPE_INTEGER] = "an integer",
		[TYPE_STRING] = "a string",	    [TYPE_STACK] = "a stack",
		[TYPE_USER_STACK] = "a user stack",
	};

	if (type.is_pointer)
		return "a pointer";
	if (type.kind == TYPE_SYMBOL)
		return symbols[type.grain];
	return type.kind == TYPE_USER_SYMBOL ? user_symbols[type.grain] : names[type.kind];
}
