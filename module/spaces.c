// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "spaces.h"

#include <linux/sched/mm.h>
#include <linux/sched/task.h>
#include <linux/slab.h>
#include <linux/wait_bit.h>

#include "compat/mm.h"
#include "surveyor.h"

/* Each CPU can meet a new space before any surveyor has run. */
#define SPARES (num_online_cpus() + 16)

static void free_space(struct dtp_spaces *spaces, struct dtp_space *space)
{
	kvfree(space);
	dtp_layouts_give_back(&spaces->layouts, sizeof(*space));
}

/* In a worker, since removing the notifier waits for as long as the process takes to unmap. */
static void reap(struct work_struct *work)
{
	struct dtp_space *space = container_of(work, struct dtp_space, reap.work);
	struct dtp_spaces *spaces = space->owner;
	struct dtp_outline *outline = rcu_dereference_protected(space->outline, true);

	if (space->watched)
		mmu_interval_notifier_remove(&space->notifier);
	mmdrop(space->mm);
	if (outline)
		dtp_layouts_push(&spaces->layouts, space->ending);
	else
		dtp_layout_destroy(&spaces->layouts, space->ending);
	dtp_outline_destroy(&spaces->layouts, outline);
	free_space(spaces, space);
	if (atomic_dec_and_test(&spaces->unreaped))
		wake_up_var(&spaces->unreaped);
}

static void reap_later(struct dtp_space *space)
{
	INIT_RCU_WORK(&space->reap, reap);
	queue_rcu_work(dtp_stream_workqueue, &space->reap);
}

/* Under the lock. Returns whether it falls to the caller to have the space reaped. */
static bool unhash(struct dtp_space *space)
{
	if (space->retired)
		return false;
	space->retired = true;
	hlist_del_rcu(&space->link);
	return !space->ticket.layout;
}

static void retire(struct dtp_space *space)
{
	unsigned long flags;
	bool idle;

	raw_spin_lock_irqsave(&space->owner->lock, flags);
	idle = unhash(space);
	raw_spin_unlock_irqrestore(&space->owner->lock, flags);
	if (idle)
		reap_later(space);
}

static bool invalidate(struct mmu_interval_notifier *notifier,
		       const struct mmu_notifier_range *range, unsigned long sequence)
{
	struct dtp_space *space = container_of(notifier, struct dtp_space, notifier);
	const struct dtp_outline *outline;

	if (dtp_range_event(range) == MMU_NOTIFY_RELEASE)
		retire(space);
	if (dtp_range_event(range) != MMU_NOTIFY_UNMAP)
		return true;
	rcu_read_lock();
	outline = rcu_dereference(space->outline);
	if (outline && dtp_outline_touches(outline, range->start, range->end - 1))
		atomic_inc(&space->unmaps);
	rcu_read_unlock();
	return true;
}

/* The plain kind of notifier would make every exit wait for an SRCU grace period. */
void dtp_space_watch(struct dtp_space *space)
{
	static const struct mmu_interval_notifier_ops ops = { .invalidate = invalidate };

	space->watched = !mmu_interval_notifier_insert_locked(&space->notifier, space->mm, 0,
							      ULONG_MAX, &ops);
}

static struct dtp_space *find(struct dtp_spaces *spaces, const struct mm_struct *mm)
{
	struct dtp_space *space;

	hash_for_each_possible_rcu(spaces->by_mm, space, link, (unsigned long)mm)
		if (space->mm == mm)
			return space;
	return NULL;
}

static struct dtp_space *adopt(struct dtp_spaces *spaces, struct mm_struct *mm)
{
	struct dtp_space *space = hlist_entry_safe(spaces->spares.first, struct dtp_space, link);

	if (!space)
		return NULL;
	hlist_del(&space->link);
	WRITE_ONCE(spaces->spare_count, spaces->spare_count - 1);
	atomic_inc(&spaces->unreaped);
	mmgrab(mm);
	space->mm = mm;
	space->id = ++spaces->last_id;
	hash_add_rcu(spaces->by_mm, &space->link, (unsigned long)mm);
	return space;
}

static void issue_ticket(struct dtp_spaces *spaces, struct dtp_space *space)
{
	space->ticket = (struct dtp_ticket){ .layout = ++spaces->last_id,
					     .issued = ktime_get_ns(),
					     .unmaps = atomic_read(&space->unmaps),
					     .task = get_task_struct(current) };
	list_add_tail(&space->ticket.link, &spaces->new_tickets);
}

static noinline u64 next_layout(struct dtp_spaces *spaces, struct mm_struct *mm)
{
	struct dtp_space *space;
	u64 layout;

	raw_spin_lock(&spaces->lock);
	space = find(spaces, mm) ?: adopt(spaces, mm);
	if (space && !space->ticket.layout)
		issue_ticket(spaces, space);
	layout = space ? space->ticket.layout : 0;
	raw_spin_unlock(&spaces->lock);

	if (!layout)
		atomic64_inc(&spaces->layouts.lost);
	dtp_surveyor_wake();
	return layout;
}

u64 dtp_spaces_layout(struct dtp_spaces *spaces, unsigned long pc)
{
	struct mm_struct *mm = current->mm;
	const struct dtp_outline *outline;
	struct dtp_space *space;
	u64 layout;

	rcu_read_lock();
	space = find(spaces, mm);
	outline = space ? rcu_dereference(space->outline) : NULL;
	if (outline && outline->exec_vm == READ_ONCE(mm->exec_vm) &&
	    outline->unmaps == atomic_read(&space->unmaps) && dtp_outline_touches(outline, pc, pc))
		layout = outline->layout;
	else
		layout = next_layout(spaces, mm);
	rcu_read_unlock();
	return layout;
}

u64 dtp_spaces_new_id(struct dtp_spaces *spaces)
{
	u64 id;

	raw_spin_lock_irq(&spaces->lock);
	id = ++spaces->last_id;
	raw_spin_unlock_irq(&spaces->lock);
	return id;
}

void dtp_spaces_collect(struct dtp_spaces *spaces)
{
	raw_spin_lock_irq(&spaces->lock);
	list_splice_tail_init(&spaces->new_tickets, &spaces->tickets);
	raw_spin_unlock_irq(&spaces->lock);
}

/* Nothing would tell us that the layout of an unwatched space is over, so it serves one ticket. */
void dtp_space_close_ticket(struct dtp_space *space)
{
	struct dtp_spaces *spaces = space->owner;
	struct task_struct *task = space->ticket.task;
	bool retired;

	list_del(&space->ticket.link);
	raw_spin_lock_irq(&spaces->lock);
	if (!space->watched)
		unhash(space);
	space->ticket.layout = 0;
	retired = space->retired;
	raw_spin_unlock_irq(&spaces->lock);
	put_task_struct(task);
	if (retired)
		reap_later(space);
}

void dtp_spaces_refill(struct dtp_spaces *spaces)
{
	while (READ_ONCE(spaces->spare_count) < SPARES) {
		struct dtp_space *space = dtp_layouts_alloc(&spaces->layouts, sizeof(*space));

		if (!space)
			return;
		space->owner = spaces;
		raw_spin_lock_irq(&spaces->lock);
		hlist_add_head(&space->link, &spaces->spares);
		WRITE_ONCE(spaces->spare_count, spaces->spare_count + 1);
		raw_spin_unlock_irq(&spaces->lock);
	}
}

static int init(struct dtp_spaces *spaces, u64 budget, struct dtp_stream *stream)
{
	int err = dtp_layouts_init(&spaces->layouts, budget, stream);

	if (err)
		return err;
	raw_spin_lock_init(&spaces->lock);
	mutex_init(&spaces->survey_lock);
	INIT_LIST_HEAD(&spaces->new_tickets);
	INIT_LIST_HEAD(&spaces->tickets);
	err = dtp_surveyor_add(spaces);
	if (err)
		dtp_layouts_deinit(&spaces->layouts);
	return err;
}

struct dtp_spaces *dtp_spaces_create(u64 budget, struct dtp_stream *stream,
				     struct pid_namespace *ns)
{
	struct dtp_spaces *spaces = kvzalloc(sizeof(*spaces), GFP_KERNEL_ACCOUNT);
	int err;

	if (!spaces)
		return ERR_PTR(-ENOMEM);
	spaces->ns = ns;
	err = init(spaces, budget, stream);
	if (err) {
		kvfree(spaces);
		return ERR_PTR(err);
	}
	mutex_lock(&spaces->survey_lock);
	dtp_spaces_refill(spaces);
	mutex_unlock(&spaces->survey_lock);
	return spaces;
}

static void retire_all(struct dtp_spaces *spaces)
{
	struct dtp_space *space, *next;
	size_t bucket;

	dtp_spaces_collect(spaces);
	list_for_each_entry_safe(space, next, &spaces->tickets, ticket.link)
		dtp_space_close_ticket(space);
	for (bucket = 0; bucket < HASH_SIZE(spaces->by_mm); bucket++) {
		rcu_read_lock();
		hlist_for_each_entry_rcu(space, &spaces->by_mm[bucket], link)
			retire(space);
		rcu_read_unlock();
		cond_resched();
	}
}

void dtp_spaces_destroy(struct dtp_spaces *spaces)
{
	struct hlist_node *next;
	struct dtp_space *space;

	if (!spaces)
		return;
	dtp_surveyor_remove(spaces);
	retire_all(spaces);
	wait_var_event(&spaces->unreaped, !atomic_read_acquire(&spaces->unreaped));
	hlist_for_each_entry_safe(space, next, &spaces->spares, link)
		free_space(spaces, space);
	dtp_layouts_deinit(&spaces->layouts);
	mutex_destroy(&spaces->survey_lock);
	kvfree(spaces);
}
