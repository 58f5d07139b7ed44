// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "survey.h"

#include <linux/sched/task.h>

#include "compat/mm.h"
#include "sample.h"

#define SHORTEST_PAUSE_NS (50 * NSEC_PER_USEC)
#define LONGEST_PAUSE_NS (4 * NSEC_PER_MSEC)
#define PATIENCE_NS (50 * NSEC_PER_MSEC)

/* Less than it takes to unload one library and load another. */
#define TOO_SOON_TO_SWAP_NS (100 * NSEC_PER_USEC)

/* A lone thread that is sampled only a few times is cheaper to survey each time than to watch. */
#define SURVEYS_BEFORE_WATCHING 3

static bool prepare_ending(struct dtp_spaces *spaces, struct dtp_space *space)
{
	if (space->ending)
		return true;
	space->ending = dtp_layout_create(&spaces->layouts, 0);
	if (!space->ending)
		return false;
	space->ending->header.id = dtp_spaces_new_id(spaces);
	space->ending->header.space = space->id;
	space->ending->header.state = DTP_LAYOUT_END;
	return true;
}

static bool has_not_run_since(const struct dtp_ticket *ticket)
{
	if (READ_ONCE(ticket->awaited))
		return true;
	return READ_ONCE(ticket->preempts) && !dtp_task_is_on_cpu(ticket->task) &&
	       dtp_task_switches(ticket->task) - ticket->switches <= 1;
}

/* A space's only thread could not swap its code while it held the lock itself, in the kernel. */
static bool was_kept_waiting(const struct dtp_space *space)
{
	return space->ticket.put_off && READ_ONCE(space->ticket.in_kernel) &&
	       atomic_read(&space->mm->mm_users) == 1;
}

/* Is the code that the ticket's samples ran in still there, rather than other code in its place? */
static bool is_in_time(struct dtp_space *space, int unmaps)
{
	bool was_watched =
		space->watch.inserted && READ_ONCE(space->watch.since) <= space->ticket.issued;
	u64 age = ktime_get_ns() - space->ticket.issued;

	if (has_not_run_since(&space->ticket) || (was_watched && unmaps == space->ticket.unmaps))
		return true;
	if (was_kept_waiting(space))
		return age < PATIENCE_NS / 2;
	return !was_watched && age < TOO_SOON_TO_SWAP_NS;
}

static void describe(struct dtp_layout *header, const struct dtp_space *space, u64 id)
{
	header->id = id;
	header->space = space->id;
	header->start_time = space->ticket.process.start_time;
	header->pid = space->ticket.process.pid;
	header->own_pid = space->ticket.process.own_pid;
	header->uid = space->ticket.process.uid;
}

/* Under the mmap lock. Returns whether the ticket's own samples got their layout. */
static bool take_layout(struct dtp_spaces *spaces, struct dtp_space *space)
{
	struct dtp_outline *outline, *old = rcu_dereference_protected(space->outline, true);
	int unmaps = atomic_read(&space->unmaps);
	bool in_time = is_in_time(space, unmaps);
	struct dtp_held_layout *layout;

	if (!prepare_ending(spaces, space))
		return false;
	outline = dtp_snapshot(&spaces->layouts, space->mm, &layout);
	if (!outline)
		return false;
	outline->layout = in_time ? space->ticket.layout : dtp_spaces_new_id(spaces);
	outline->unmaps = unmaps;
	outline->watched = READ_ONCE(space->watch.active);
	describe(&layout->header, space, outline->layout);

	rcu_assign_pointer(space->outline, outline);
	dtp_outline_destroy(&spaces->layouts, old);
	dtp_layouts_push(&spaces->layouts, layout);
	return in_time;
}

static void close_ticket(struct dtp_spaces *spaces, struct dtp_space *space, bool served)
{
	if (!served)
		atomic64_inc(&spaces->layouts.lost);
	dtp_spaces_close_ticket(spaces, space);
}

/* The ticket is closed under the mmap lock, so no sample of a later layout can get its id. */
static bool try_survey(struct dtp_spaces *spaces, struct dtp_space *space)
{
	struct task_struct *task = get_task_struct(space->ticket.task);
	bool locked = dtp_mmap_hold(space->mm);

	if (locked) {
		close_ticket(spaces, space,
			     dtp_mmap_is_held(space->mm, task) && take_layout(spaces, space));
		dtp_mmap_release(space->mm);
		if (++space->surveys >= SURVEYS_BEFORE_WATCHING ||
		    atomic_read(&space->mm->mm_users) > 1)
			dtp_watch_ask(space, task);
	}
	put_task_struct(task);
	return locked;
}

u64 dtp_survey(struct dtp_spaces *spaces, u64 issued_by)
{
	struct dtp_space *space, *next;
	u64 start, pause = 0;

	mutex_lock(&spaces->survey_lock);
	start = ktime_get_ns();
	dtp_spaces_collect(spaces);
	list_for_each_entry_safe(space, next, &spaces->tickets, ticket.link) {
		u64 age = ktime_get_ns() - space->ticket.issued;

		cond_resched();
		if (try_survey(spaces, space))
			continue;
		space->ticket.put_off = true;
		if (age > PATIENCE_NS)
			close_ticket(spaces, space, false);
		else if (space->ticket.issued <= issued_by)
			pause = clamp_t(u64, age, SHORTEST_PAUSE_NS, LONGEST_PAUSE_NS);
	}
	dtp_spaces_refill(spaces);
	dtp_sample_charge(start, ktime_get_ns());
	mutex_unlock(&spaces->survey_lock);
	return pause;
}
