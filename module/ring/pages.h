/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Zeroed memory that the kernel and a reader both map. */
#ifndef DTP_RING_PAGES_H
#define DTP_RING_PAGES_H

#include <linux/mm_types.h>

struct dtp_pages {
	void *address;
	struct page **pages; /* count of them, and the same again for each further copy */
	unsigned int count;
	unsigned int copies;
};

/*
 * Allocates the pages, and maps them one or more times in a row. Deinit is safe on a zeroed struct,
 * and after a failure.
 */
int dtp_pages_init(struct dtp_pages *pages, size_t bytes, unsigned int copies, int node);
void dtp_pages_deinit(struct dtp_pages *pages);

int dtp_pages_mmap(const struct dtp_pages *pages, struct vm_area_struct *vma, bool writable);

#endif
