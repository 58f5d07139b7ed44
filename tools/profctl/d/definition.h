/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The names that a program gives a meaning to: variables, inlines and enumerators. */
#ifndef PROFCTL_D_DEFINITION_H
#define PROFCTL_D_DEFINITION_H

#include "d/node.h"

#define MAX_KEYS 64
#define MAX_ARRAY_LENGTH (1 << 20)

enum definition_kind {
	DEFINED_GLOBAL,
	DEFINED_THREAD_LOCAL,
	DEFINED_CLAUSE_LOCAL,
	DEFINED_INLINE,
	DEFINED_ENUMERATOR,
};

struct key {
	struct type type;
	const char *name; /* only of an inline's parameter */
};

struct definition {
	enum definition_kind kind;
	const char *name; /* with its "self->" or "this->" */
	struct location at;
	bool is_implicit; /* an assignment made it */
	struct type type; /* of an array, its elements' */
	struct key *keys;
	size_t key_count;
	struct node *value; /* of an inline or an enumerator; of a fixed array, its length */
	const struct definition *previous; /* the enumerator before it */
	uint64_t length; /* of a fixed array, or 0 */
	size_t index; /* among the program's variables, or else among the declarations */
};

static inline bool definition_is_variable(const struct definition *definition)
{
	return definition->kind < DEFINED_INLINE;
}

/* Whether its values come and go as the program runs, within dynvarsize. */
static inline bool definition_is_dynamic(const struct definition *definition)
{
	return definition->kind == DEFINED_THREAD_LOCAL || definition->key_count;
}

/* How many 64-bit words one of its values takes. */
static inline size_t definition_words(const struct definition *definition, uint64_t strsize)
{
	return definition->type.kind == TYPE_STRING ? (strsize + 7) / 8 : 1;
}

#endif
