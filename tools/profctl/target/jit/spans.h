/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Numbers painted over ranges of addresses, the later over the earlier, in logarithmic time. */
#ifndef PROFCTL_TARGET_JIT_SPANS_H
#define PROFCTL_TARGET_JIT_SPANS_H

#include <stddef.h>
#include <stdint.h>

#define SPAN_BYTES 64 /* with its node of the tree, as malloc() rounds them */

/* A zeroed one is empty. */
struct spans {
	void *root;
	size_t count;
};

void spans_deinit(struct spans *spans);

/* start must be below end, and the number above 0. */
void spans_paint(struct spans *spans, uint64_t start, uint64_t end, uint32_t number);

/* Removes all of every span that reaches into the range, and so needs no memory. */
void spans_remove(struct spans *spans, uint64_t start, uint64_t end);

/* Returns 0 where there is none. */
uint32_t spans_find(const struct spans *spans, uint64_t address);

#endif
