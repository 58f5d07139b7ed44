/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Where kernels differ in their address spaces and files. */
#ifndef DTP_COMPAT_MM_H
#define DTP_COMPAT_MM_H

#include <linux/fs.h>
#include <linux/mm.h>
#include <linux/mmu_notifier.h>

#include "dtp_features.h"

#ifndef HAVE_VMA_ITERATOR
#define VMA_ITERATOR(name, mm, start) struct mm_struct *name = (mm)
#define for_each_vma(vmas, vma) for (vma = (vmas)->mmap; vma; vma = vma->vm_next)
#endif

/* The kernel's own went for want of users. Release it with mmap_write_unlock(). */
static inline bool dtp_mmap_write_trylock(struct mm_struct *mm)
{
	if (!down_write_trylock(&mm->mmap_lock))
		return false;
#ifdef HAVE_MM_LOCK_SEQCOUNT
	mm_lock_seqcount_begin(mm);
#endif
	return true;
}

/*
 * Holding the mappings still, without keeping them alive. Every kernel with the iterator takes the
 * mmap lock for writing before it frees them. On older ones, only a writer can keep a task from
 * leaving its space.
 */
#ifdef HAVE_VMA_ITERATOR
#define dtp_mmap_hold(mm) mmap_read_trylock(mm)
#define dtp_mmap_is_held(space, task) atomic_read(&(space)->mm_users)
#define dtp_mmap_release(mm) mmap_read_unlock(mm)
#else
#define dtp_mmap_hold(mm) dtp_mmap_write_trylock(mm)
#define dtp_mmap_is_held(space, task) (READ_ONCE((task)->mm) == (space))
#define dtp_mmap_release(mm) mmap_write_unlock(mm)
#endif

#ifdef CONFIG_SMP
#define dtp_task_is_on_cpu(task) READ_ONCE((task)->on_cpu)
#else
#define dtp_task_is_on_cpu(task) false
#endif

/* With no notifier no space is watched, and each sample takes a layout of its own. */
#ifdef CONFIG_MMU_NOTIFIER
#define dtp_range_event(range) ((range)->event)
#else
#define dtp_range_event(range) MMU_NOTIFY_CLEAR
#define mmu_interval_notifier_insert_locked(notifier, mm, start, length, ops) ((void)(ops), -ENOSYS)
#define mmu_interval_read_begin(notifier) ((void)0)
#define mmu_interval_notifier_remove(notifier) ((void)0)
#endif

#ifndef HAVE_FILE_USER_PATH
#define file_user_path(file) (&(file)->f_path)
#endif

#ifndef HAVE_INODE_GET_MTIME
#define inode_get_mtime(inode) ((inode)->i_mtime)
#endif

#ifndef HAVE_PATH_PERMISSION
#define path_permission(path, mask) inode_permission(d_inode((path)->dentry), mask)
#endif

#endif
