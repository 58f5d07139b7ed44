/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The address spaces that a consumer has sampled, and which layout holds for each.
 *
 * A timer cannot walk mappings. It checks the outline of the space's last layout, and if that may
 * be out of date it issues a ticket: the id that the next layout will have. A surveyor thread then
 * takes that layout, as a rule before the sampled task has run another user instruction.
 *
 * New mappings show in mm->exec_vm, or as a PC outside the outline. Removed ones, and the end of
 * the space, are heard from an MMU notifier. A space holds its mm_struct but none of its contents.
 *
 * A space is a spare, then in the hash, then retired. Once it is retired and has no ticket, a
 * worker frees it after an RCU grace period.
 */
#ifndef DTP_SPACES_H
#define DTP_SPACES_H

#include <linux/hashtable.h>
#include <linux/mmu_notifier.h>

#include "snapshot.h"

struct dtp_ticket {
	u64 layout; /* 0 if there is no ticket */
	u64 issued;
	int unmaps;
	struct task_struct *task;
	struct list_head link;
};

struct dtp_space {
	struct hlist_node link;
	struct mm_struct *mm;
	struct dtp_outline __rcu *outline;
	atomic_t unmaps; /* of anything in an outline */
	struct dtp_spaces *owner;
	u64 id;

	/* These two change under owner->lock. */
	struct dtp_ticket ticket;
	bool retired;

	/* These belong to whoever is surveying, and then to the worker. */
	bool watched;
	struct mmu_interval_notifier notifier;
	struct dtp_held_layout *ending; /* made early, so that it cannot be lost */
	struct rcu_work reap;
};

struct dtp_spaces {
	raw_spinlock_t lock;
	DECLARE_HASHTABLE(by_mm, 10);
	struct hlist_head spares;
	unsigned int spare_count;
	struct list_head new_tickets;
	u64 last_id;
	atomic_t unreaped; /* spaces that are not spares */

	struct mutex survey_lock;
	struct list_head tickets;
	struct list_head surveyed; /* in the list that the threads serve */
	struct pid_namespace *ns; /* borrowed from the consumer */
	struct dtp_layouts layouts;
};

/* Gives an ERR_PTR on failure. Both take the CPU hotplug lock. No timer may run at the end. */
struct dtp_spaces *dtp_spaces_create(u64 budget, struct dtp_stream *stream,
				     struct pid_namespace *ns);
void dtp_spaces_destroy(struct dtp_spaces *spaces);

/* Probe context: the id of the current task's layout, or 0. */
u64 dtp_spaces_layout(struct dtp_spaces *spaces, unsigned long pc);

/* The rest is for survey.c, under survey_lock. */
u64 dtp_spaces_new_id(struct dtp_spaces *spaces);
void dtp_spaces_refill(struct dtp_spaces *spaces);

/* Moves the new tickets to spaces->tickets. */
void dtp_spaces_collect(struct dtp_spaces *spaces);

/* Needs the mmap lock for writing, and a task that still uses the space. */
void dtp_space_watch(struct dtp_space *space);

/* The space may be gone when this returns. */
void dtp_space_close_ticket(struct dtp_space *space);

#endif
