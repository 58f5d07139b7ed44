/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The text of a perf map, taken in pieces of any size, and what it says so far. */
#ifndef PROFCTL_TARGET_JIT_PERF_LINES_H
#define PROFCTL_TARGET_JIT_PERF_LINES_H

#include "base/arena.h"
#include "binary/symbols.h"
#include "target/jit/spans.h"

#define MAX_PERF_LINE_LENGTH 4096 /* the rest of a name is dropped */
#define MAX_PERF_LINES_BYTES (256U << 20)

/* A zeroed one is empty. */
struct perf_lines {
	struct function_symbol *items;
	size_t count, capacity;
	struct arena names;
	size_t bytes; /* of the items and their names */
	struct spans spans; /* of numbers of items, from 1 */
	char partial[MAX_PERF_LINE_LENGTH + 1];
	size_t partial_length;
};

void perf_lines_deinit(struct perf_lines *lines);
void perf_lines_take(struct perf_lines *lines, const char *bytes, size_t length);

/* The text so far no longer names any address. The items stay. */
void perf_lines_restart(struct perf_lines *lines);

#endif
