/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Hears of a space's unmaps through an MMU notifier.
 *
 * The first notifier of an address space takes the lock of everything mapped there, which the
 * process can draw out at will. So that is left to one worker, and no survey waits for it.
 */
#ifndef DTP_WATCH_H
#define DTP_WATCH_H

#include <linux/mmu_notifier.h>
#include <linux/workqueue.h>

struct dtp_space;

struct dtp_watch {
	bool inserted;
	u64 since; /* no unmap after this goes unheard */
	bool active; /* every unmap that starts from now on is heard */
	struct task_struct *task; /* held from asking until the worker is done */
	struct work_struct work;
	struct mmu_interval_notifier notifier;
};

int dtp_watch_init(void);
void dtp_watch_exit(void);

void dtp_watch_prepare(struct dtp_space *space);

/* Under survey_lock, for a task that uses the space. It may come to nothing: then ask again. */
void dtp_watch_ask(struct dtp_space *space, struct task_struct *task);

/* Waits for as long as the process takes over an unmap. */
void dtp_watch_end(struct dtp_space *space);

#endif
