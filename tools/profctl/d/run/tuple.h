/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Values laid end to end in 64-bit words, so that equal tuples have equal words. They are the
 * keys of tables and the arguments of printing. An integer is one word. Any other value is a
 * count of words and then those: a string padded with NULs, or the keys of a stack or a symbol.
 * User keys come after their process's id.
 */
#ifndef PROFCTL_D_RUN_TUPLE_H
#define PROFCTL_D_RUN_TUPLE_H

#include "d/run/state.h"

/* One value of a tuple. */
struct item {
	struct type type;
	const uint64_t *words;
	size_t length;
};

/* Evaluates the nodes onto the end of runner->words. Returns where their tuple starts. */
size_t tuple_push(struct runner *runner, struct node *const *nodes, size_t count);

static inline void tuple_pop(struct runner *runner, size_t start)
{
	runner->word_count = start;
}

/* Reads the value at the cursor, and steps over it. */
struct item tuple_next(const uint64_t **cursor, struct type type);

/* The one key for all the addresses that a symbol of this type does not tell apart. */
uint64_t symbol_reduce(const struct namers *namers, struct type type, uint64_t key);

/* How many keys a stack or a symbol has, and each one and its name. */
size_t item_key_count(struct item item);
uint64_t item_key(struct item item, size_t index);
struct symbol item_symbol(const struct namers *namers, struct item item, size_t index);

/* Orders two values of one type as DTrace does: integers unsigned, the rest as raw bytes. */
int item_compare(const struct namers *namers, struct item left, struct item right);

#endif
