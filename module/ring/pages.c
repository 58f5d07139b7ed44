// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "ring/pages.h"

#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "compat/mm.h"

/* A profiler's buffer is never worth an OOM kill. */
#define GFP_BUFFER (GFP_KERNEL_ACCOUNT | __GFP_ZERO | __GFP_RETRY_MAYFAIL | __GFP_NOWARN)

static int allocate_and_map(struct dtp_pages *pages, int node)
{
	unsigned int i, total = pages->count * pages->copies;

	for (i = 0; i < pages->count; i++) {
		if (fatal_signal_pending(current))
			return -EINTR;
		pages->pages[i] = alloc_pages_node(node, GFP_BUFFER, 0);
		if (!pages->pages[i])
			return -ENOMEM;
		cond_resched();
	}
	for (; i < total; i++)
		pages->pages[i] = pages->pages[i - pages->count];
	pages->address = vmap(pages->pages, total, VM_MAP, PAGE_KERNEL);
	return pages->address ? 0 : -ENOMEM;
}

int dtp_pages_init(struct dtp_pages *pages, size_t bytes, unsigned int copies, int node)
{
	int err;

	*pages = (struct dtp_pages){ .count = DIV_ROUND_UP(bytes, PAGE_SIZE), .copies = copies };
	pages->pages = kvcalloc(pages->count * copies, sizeof(*pages->pages),
				GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
	if (!pages->pages)
		return -ENOMEM;
	err = allocate_and_map(pages, node);
	if (err)
		dtp_pages_deinit(pages);
	return err;
}

void dtp_pages_deinit(struct dtp_pages *pages)
{
	unsigned int i;

	if (!pages->pages)
		return;
	if (pages->address)
		vunmap(pages->address);
	for (i = 0; i < pages->count && pages->pages[i]; i++) {
		__free_page(pages->pages[i]);
		cond_resched();
	}
	kvfree(pages->pages);
	*pages = (struct dtp_pages){};
}

int dtp_pages_mmap(const struct dtp_pages *pages, struct vm_area_struct *vma, bool writable)
{
	unsigned int total = pages->count * pages->copies;

	if (!(vma->vm_flags & VM_MAYSHARE) || vma_pages(vma) != total)
		return -EINVAL;
	if ((vma->vm_flags & VM_EXEC) || (!writable && (vma->vm_flags & VM_WRITE)))
		return -EACCES;

	/* Records hold other tasks' data: keep them out of children and core dumps. */
	vm_flags_mod(vma, VM_DONTCOPY | VM_DONTDUMP | VM_DONTEXPAND,
		     VM_MAYEXEC | (writable ? 0 : VM_MAYWRITE));
	return dtp_map_pages(vma, pages->pages, total);
}
