/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * D's types. Every integer is held and computed in 64 bits, as in DTrace, so a value may be too
 * large for its type. The type gives an operator its sign, and narrows at a cast and on output.
 */
#ifndef PROFCTL_D_TYPE_H
#define PROFCTL_D_TYPE_H

#include <stdbool.h>
#include <stdint.h>

enum type_kind {
	TYPE_VOID,
	TYPE_INTEGER,
	TYPE_STRING,
	TYPE_STACK,
	TYPE_SYMBOL,
	TYPE_USER_STACK,
	TYPE_USER_SYMBOL,
};

/* How much of an address a symbol keeps. */
enum grain {
	GRAIN_ADDRESS,
	GRAIN_FUNCTION,
	GRAIN_MODULE,
};

struct type {
	enum type_kind kind;
	uint8_t size; /* of an integer, in bytes */
	bool is_signed;
	bool is_pointer; /* an integer that a script may pass around, but never follow */
	uint8_t grain; /* of a symbol */
};

/* Initializers. */
#define SIGNED_TYPE(bytes) \
	{ \
		.kind = TYPE_INTEGER, .size = (bytes), .is_signed = true \
	}
#define UNSIGNED_TYPE(bytes) \
	{ \
		.kind = TYPE_INTEGER, .size = (bytes) \
	}
#define SYMBOL_TYPE(kept) \
	{ \
		.kind = TYPE_SYMBOL, .grain = (kept) \
	}
#define USER_SYMBOL_TYPE(kept) \
	{ \
		.kind = TYPE_USER_SYMBOL, .grain = (kept) \
	}
#define STRING_TYPE \
	{ \
		.kind = TYPE_STRING \
	}

static inline struct type type_integer(unsigned int size, bool is_signed)
{
	return (struct type){ .kind = TYPE_INTEGER, .size = size, .is_signed = is_signed };
}

static inline struct type type_int(void)
{
	return type_integer(4, true);
}

/* Whether it stands for places in code, and so is printed when it stands alone. */
static inline bool type_is_code(struct type type)
{
	return type.kind >= TYPE_STACK;
}

/* Converts an integer of any type to this one. */
static inline uint64_t type_wrap(struct type type, uint64_t value)
{
	unsigned int spare = 64 - 8 * type.size;

	value <<= spare;
	return type.is_signed ? (uint64_t)((int64_t)value >> spare) : value >> spare;
}

/* C's integer promotions, and its usual arithmetic conversions. */
struct type type_promoted(struct type type);
struct type type_common(struct type left, struct type right);

/* Whether both can be one key, or the branches of one choice. */
static inline bool type_matches(struct type left, struct type right)
{
	return left.kind == right.kind && left.grain == right.grain;
}

static inline bool type_equals(struct type left, struct type right)
{
	return type_matches(left, right) && left.size == right.size &&
	       left.is_signed == right.is_signed && left.is_pointer == right.is_pointer;
}

/* "an integer", "a string" and so on. */
const char *type_name(struct type type);

#endif
