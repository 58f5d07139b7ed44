/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The leaf of a stack changes from sample to sample, but its callers come round again. They depend
 * only on the layout, on where their walk starts, and on the words that it reads. A trail keeps
 * all that with the result, and is good whenever those words are the same. Layouts never change
 * and their ids are never used again, so no trail goes stale.
 */
#ifndef PROFCTL_UNWIND_TRAIL_H
#define PROFCTL_UNWIND_TRAIL_H

#include "unwind/cursor.h"

struct trail_start {
	uint64_t layout, pc, sp;
	uint64_t fp; /* only some walks depend on it */
	const uint8_t *bytes; /* the stack, from sp up */
	size_t room; /* a word can start at any offset below this */
};

/* For a cursor that has just stepped out of the leaf. */
struct trail_start trail_start(const struct cursor *cursor, const struct code_finder *code);

/* If a trail is good, puts its callers after the leaf, sets the end, and returns true. */
bool trail_recall(const struct trail_start *start, struct frames *out);

/* After a walk for which no trail was good. Now and then makes one of it. */
void trail_offer(const struct trail_start *start, const struct code_finder *code,
		 struct frames *frames);

#endif
