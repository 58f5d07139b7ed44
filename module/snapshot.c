// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "snapshot.h"

#include <linux/slab.h>

#include "compat/mm.h"

static struct dtp_file_identity identify(const struct inode *inode)
{
	struct timespec64 mtime = inode_get_mtime(inode);

	return (struct dtp_file_identity){ .inode = inode->i_ino,
					   .device = new_encode_dev(inode->i_sb->s_dev),
					   .generation = inode->i_generation,
					   .size = i_size_read(inode),
					   .mtime_sec = mtime.tv_sec,
					   .mtime_nsec = mtime.tv_nsec };
}

static void hold(struct dtp_held_mapping *held, const struct vm_area_struct *vma)
{
	struct dtp_mapping *mapping = &held->mapping;
	struct file *file = vma->vm_file;

	mapping->start = vma->vm_start;
	mapping->end = vma->vm_end;
	if (file && S_ISREG(file_inode(file)->i_mode)) {
		mapping->kind = DTP_MAPPING_FILE;
		mapping->offset = (u64)vma->vm_pgoff << PAGE_SHIFT;
		mapping->file = identify(file_inode(file));
		held->path = *file_user_path(file);
		path_get(&held->path);
	} else if (vma->vm_start == (__force unsigned long)vma->vm_mm->context.vdso) {
		mapping->kind = DTP_MAPPING_VDSO;
	} else {
		mapping->kind = DTP_MAPPING_ANONYMOUS;
	}
}

/* An munmap() lets readers in before it lowers mm->exec_vm, so we add that up for ourselves. */
static u32 count_executable(struct mm_struct *mm, unsigned long *exec_vm)
{
	VMA_ITERATOR(vmas, mm, 0);
	struct vm_area_struct *vma;
	u32 count = 0, seen = 0;

	for_each_vma(vmas, vma) {
		if (++seen > DTP_MAX_VMAS)
			break;
		count += !!(vma->vm_flags & VM_EXEC);
		if ((vma->vm_flags & (VM_EXEC | VM_WRITE | VM_STACK)) == VM_EXEC)
			*exec_vm += vma_pages(vma);
	}
	return count;
}

static void fill(struct dtp_held_layout *layout, struct dtp_outline *outline, struct mm_struct *mm)
{
	VMA_ITERATOR(vmas, mm, 0);
	struct vm_area_struct *vma;
	u32 i = 0;

	for_each_vma(vmas, vma) {
		if (i == outline->count)
			break;
		if (!(vma->vm_flags & VM_EXEC))
			continue;
		hold(&layout->items[i], vma);
		outline->ranges[i].start = vma->vm_start;
		outline->ranges[i++].end = vma->vm_end;
	}
}

struct dtp_outline *dtp_snapshot(struct dtp_layouts *layouts, struct mm_struct *mm,
				 struct dtp_held_layout **layout)
{
	unsigned long exec_vm = 0;
	u32 total = count_executable(mm, &exec_vm), count = min_t(u32, total, DTP_MAX_MAPPINGS);
	struct dtp_outline *outline;

	*layout = dtp_layout_create(layouts, count);
	outline = *layout ? dtp_layouts_alloc(layouts, struct_size(outline, ranges, count)) : NULL;
	if (!outline) {
		dtp_layout_destroy(layouts, *layout);
		return NULL;
	}
	outline->count = count;
	outline->truncated = total > count || mm->map_count > DTP_MAX_VMAS;
	outline->exec_vm = outline->truncated ? READ_ONCE(mm->exec_vm) : exec_vm;
	(*layout)->header.state = outline->truncated ? DTP_LAYOUT_TRUNCATED : 0;
	fill(*layout, outline, mm);
	return outline;
}

void dtp_outline_destroy(struct dtp_layouts *layouts, struct dtp_outline *outline)
{
	if (!outline)
		return;
	dtp_layouts_give_back(layouts, struct_size(outline, ranges, outline->count));
	kvfree_rcu(outline, rcu);
}
