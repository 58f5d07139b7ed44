/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The samples that a page holds: a bounded number of sums, each for a stack, thread and time. */
#ifndef PROFCTL_OUTPUT_PAGE_ROWS_H
#define PROFCTL_OUTPUT_PAGE_ROWS_H

#include "base/memory.h"
#include "profile/profile.h"

struct page_row {
	uint32_t stack, thread, slot;
	uint32_t task; /* for the caller's use */
	struct tally tally;
};

struct page_rows {
	ARRAY(struct page_row, item); /* in the order of their stacks */
	uint64_t slot_ns;
	uint32_t slot_count;
	/* If the sums were too many, one period in so many was kept, and stands for them all. */
	uint64_t running_step, waiting_step;
};

/* The caller frees the items. */
void page_rows_init(struct page_rows *rows, const struct profile *profile);

#endif
