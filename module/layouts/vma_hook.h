/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Keeps the VMA log of each mm in a table, by a probe on the ma_write tracepoint, which every store
 * to an mm's tree of VMAs passes. Unlike an MMU notifier, it leaves nothing behind in the process.
 */
#ifndef DTP_LAYOUTS_VMA_HOOK_H
#define DTP_LAYOUTS_VMA_HOOK_H

#include "layouts/mm_table.h"

#if DTP_USE_VMA_HOOK
int dtp_vma_hook_add(struct dtp_mm_table *table);

/* It does not wait: the hook may go on using the table until an RCU grace period has passed. */
void dtp_vma_hook_remove(struct dtp_mm_table *table);
#else
#define dtp_vma_hook_add(table) 0
#define dtp_vma_hook_remove(table) ((void)0)
#endif

#endif
