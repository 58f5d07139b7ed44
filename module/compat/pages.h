/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Where kernels differ in mapping our pages into a reader. */
#ifndef DTP_COMPAT_PAGES_H
#define DTP_COMPAT_PAGES_H

#include <linux/mm.h>

#include "dtp_features.h"

#ifdef HAVE_PAGE_KMEMCG
/*
 * A page that is charged to a cgroup has that mark in place of its map count, so it can be mapped
 * only by its frame number. That takes no reference: the mapping's file must keep the pages.
 */
static inline int dtp_map_pages(struct vm_area_struct *vma, struct page **pages,
				unsigned long count)
{
	unsigned long i;
	int err = 0;

	for (i = 0; i < count && !err; i++)
		err = remap_pfn_range(vma, vma->vm_start + i * PAGE_SIZE, page_to_pfn(pages[i]),
				      PAGE_SIZE, vma->vm_page_prot);
	return err;
}
#else
#define dtp_map_pages(vma, pages, count) vm_map_pages_zero(vma, pages, count)
#endif

#endif
