/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Values laid end to end in 64-bit words, so that equal tuples have equal words. They are the
 * keys of tables and the arguments of printing. An integer is one word. Any other value is a
 * count of words and then those: a string padded with NULs, or a stack's symbol keys.
 */
#ifndef PROFCTL_RUN_TUPLE_H
#define PROFCTL_RUN_TUPLE_H

#include "run/state.h"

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

/* Orders two values of one type as DTrace does: integers unsigned, the rest as raw bytes. */
int item_compare(struct kernel_symbols *symbols, struct item left, struct item right);

#endif
