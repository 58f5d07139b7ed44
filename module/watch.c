// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "watch.h"

#include <linux/sched/mm.h>
#include <linux/sched/task.h>

#include "compat/mm.h"
#include "spaces.h"

static struct workqueue_struct *watch_queue __ro_after_init;

/* While a ticket is open, the code that it is for may be in no outline yet. */
static bool may_remove_code(struct dtp_space *space, const struct mmu_notifier_range *range)
{
	const struct dtp_outline *outline = rcu_dereference(space->outline);

	return READ_ONCE(space->ticket.layout) ||
	       (outline && dtp_outline_touches(outline, range->start, range->end - 1));
}

static bool invalidate(struct mmu_interval_notifier *notifier,
		       const struct mmu_notifier_range *range, unsigned long sequence)
{
	struct dtp_space *space = container_of(notifier, struct dtp_space, watch.notifier);

	if (dtp_range_event(range) != MMU_NOTIFY_UNMAP)
		return true;
	rcu_read_lock();
	if (may_remove_code(space, range))
		atomic_inc(&space->unmaps);
	rcu_read_unlock();
	return true;
}

/* The plain kind of notifier would make every exit wait for an SRCU grace period. */
static const struct mmu_interval_notifier_ops notifier_ops = { .invalidate = invalidate };

/* The kernel puts an insertion off while another notifier's invalidations are in flight. */
static bool is_put_off(const struct dtp_watch *watch)
{
	return RB_EMPTY_NODE(&watch->notifier.interval_tree.rb);
}

/*
 * A task needs the mmap lock to leave its space, so our reference is not the last. That matters:
 * a teardown of ours would outlast the task's exit, and give ETXTBSY to whoever rebuilds it.
 */
static void insert(struct dtp_watch *watch, struct mm_struct *mm)
{
	bool last = false;

	if (READ_ONCE(mm->map_count) > DTP_MAX_VMAS || !dtp_mmap_write_trylock(mm))
		return;
	if (READ_ONCE(watch->task->mm) == mm && mmget_not_zero(mm)) {
		watch->since = ktime_get_ns(); /* From here on, the lock keeps unmaps out. */
		watch->inserted = !mmu_interval_notifier_insert_locked(&watch->notifier, mm, 0,
								       ULONG_MAX, &notifier_ops);
		if (is_put_off(watch))
			watch->since = U64_MAX;
		last = !atomic_add_unless(&mm->mm_users, -1, 1);
	}
	mmap_write_unlock(mm);
	if (last)
		mmput(mm);
}

static void begin(struct work_struct *work)
{
	struct dtp_space *space = container_of(work, struct dtp_space, watch.work);

	if (!space->watch.inserted)
		insert(&space->watch, space->mm);
	if (space->watch.inserted) {
		mmu_interval_read_begin(&space->watch.notifier); /* waits, if it was put off */
		WRITE_ONCE(space->watch.since, min(space->watch.since, ktime_get_ns()));
		WRITE_ONCE(space->watch.active, true);
	}
	put_task_struct(xchg(&space->watch.task, NULL));
}

void dtp_watch_prepare(struct dtp_space *space)
{
	INIT_WORK(&space->watch.work, begin);
}

void dtp_watch_ask(struct dtp_space *space, struct task_struct *task)
{
	if (READ_ONCE(space->watch.active) || READ_ONCE(space->watch.task))
		return;
	WRITE_ONCE(space->watch.task, get_task_struct(task));
	queue_work(watch_queue, &space->watch.work);
}

void dtp_watch_end(struct dtp_space *space)
{
	if (cancel_work_sync(&space->watch.work))
		put_task_struct(space->watch.task);
	if (space->watch.inserted)
		mmu_interval_notifier_remove(&space->watch.notifier);
}

int __init dtp_watch_init(void)
{
	watch_queue = alloc_ordered_workqueue("dtrace_watch", WQ_HIGHPRI);
	return watch_queue ? 0 : -ENOMEM;
}

void dtp_watch_exit(void)
{
	destroy_workqueue(watch_queue);
}
