// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "lang/type.h"

#include <string.h>

#include "base/memory.h"

static const struct {
	const char *name;
	struct type type;
} named_types[] = {
	{ "int8_t", SIGNED_TYPE(1) },	{ "uint8_t", UNSIGNED_TYPE(1) },
	{ "int16_t", SIGNED_TYPE(2) },	{ "uint16_t", UNSIGNED_TYPE(2) },
	{ "int32_t", SIGNED_TYPE(4) },	{ "uint32_t", UNSIGNED_TYPE(4) },
	{ "int64_t", SIGNED_TYPE(8) },	{ "uint64_t", UNSIGNED_TYPE(8) },
	{ "intptr_t", SIGNED_TYPE(8) }, { "uintptr_t", UNSIGNED_TYPE(8) },
	{ "ssize_t", SIGNED_TYPE(8) },	{ "size_t", UNSIGNED_TYPE(8) },
	{ "pid_t", SIGNED_TYPE(4) },
};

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

bool type_converts_freely(struct type from, struct type to)
{
	if (to.size == sizeof(uint64_t))
		return true;
	if (from.is_signed == to.is_signed)
		return from.size <= to.size;
	return to.is_signed && from.size < to.size;
}

const struct type *type_named(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(named_types); i++)
		if (strcmp(named_types[i].name, name) == 0)
			return &named_types[i].type;
	return NULL;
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

	if (type.kind == TYPE_SYMBOL)
		return symbols[type.grain];
	return type.kind == TYPE_USER_SYMBOL ? user_symbols[type.grain] : names[type.kind];
}
