// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "survey.h"

#include <linux/delay.h>
#include <linux/sched/mm.h>

#include "compat/mm.h"

#define SHORTEST_PAUSE_NS (50 * NSEC_PER_USEC)
#define LONGEST_PAUSE_NS (4 * NSEC_PER_MSEC)

/* After this long, a layout that serves one ticket is better than none. */
#define WATCH_PATIENCE_NS NSEC_PER_MSEC
#define PATIENCE_NS (50 * NSEC_PER_MSEC)

static bool prepare_ending(struct dtp_space *space)
{
	if (space->ending)
		return true;
	space->ending = dtp_layout_create(&space->owner->layouts, 0);
	if (!space->ending)
		return false;
	space->ending->header.id = dtp_spaces_new_id(space->owner);
	space->ending->header.space = space->id;
	space->ending->header.state = DTP_LAYOUT_END;
	return true;
}

/* Under the mmap lock. Returns whether the ticket's own samples got their layout. */
static bool take_layout(struct dtp_space *space)
{
	struct dtp_spaces *spaces = space->owner;
	int unmaps = atomic_read(&space->unmaps);
	bool in_time = unmaps == space->ticket.unmaps;
	struct dtp_held_layout *layout;
	struct dtp_outline *outline;

	outline = prepare_ending(space) ? dtp_snapshot(&spaces->layouts, space->mm, &layout) : NULL;
	if (!outline)
		return false;

	/* If code has gone since the sample, other code may be in its place. */
	outline->layout = in_time ? space->ticket.layout : dtp_spaces_new_id(spaces);
	outline->unmaps = unmaps;
	layout->header.id = outline->layout;
	layout->header.space = space->id;
	dtp_snapshot_process(&layout->header, space->ticket.task, spaces->ns);

	outline = rcu_replace_pointer(space->outline, outline, true);
	dtp_outline_destroy(&spaces->layouts, outline);
	dtp_layouts_push(&spaces->layouts, layout);
	return in_time;
}

static void close_ticket(struct dtp_space *space, bool served)
{
	if (!served)
		atomic64_inc(&space->owner->layouts.lost);
	dtp_space_close_ticket(space);
}

/*
 * A task needs the mmap lock to leave its space, so our reference is not the last. That matters:
 * a teardown of ours would outlast the task's exit, and give ETXTBSY to whoever rebuilds it.
 */
static bool survey_exclusively(struct dtp_space *space, struct mm_struct *mm)
{
	bool alive, served, last;

	if (!dtp_mmap_write_trylock(mm))
		return false;
	alive = READ_ONCE(space->ticket.task->mm) == mm && mmget_not_zero(mm);
	if (alive && !space->watched)
		dtp_space_watch(space);
	served = alive && take_layout(space);
	last = alive && !atomic_add_unless(&mm->mm_users, -1, 1);
	close_ticket(space, served);
	mmap_write_unlock(mm);
	if (last)
		mmput(mm);
	return true;
}

static bool survey_shared(struct dtp_space *space, struct mm_struct *mm)
{
	if (!mmap_read_trylock(mm))
		return false;
	close_ticket(space, atomic_read(&mm->mm_users) && take_layout(space));
	mmap_read_unlock(mm);
	return true;
}

/* The ticket is closed under the mmap lock, so no sample of a later layout can get its id. */
static bool try_survey(struct dtp_space *space, u64 age)
{
	struct mm_struct *mm = space->mm;
	bool done;

	mmgrab(mm); /* The space's own reference can go as soon as the ticket is closed. */
	if (!DTP_EXIT_WAITS_FOR_MMAP_READERS)
		done = survey_exclusively(space, mm);
	else if (space->watched)
		done = survey_shared(space, mm);
	else
		done = survey_exclusively(space, mm) ||
		       (age > WATCH_PATIENCE_NS && survey_shared(space, mm));
	mmdrop(mm);
	return done;
}

u64 dtp_survey(struct dtp_spaces *spaces, u64 before)
{
	struct dtp_space *space, *next;
	u64 pause = 0;

	mutex_lock(&spaces->survey_lock);
	dtp_spaces_collect(spaces);
	list_for_each_entry_safe(space, next, &spaces->tickets, ticket.link) {
		u64 age = ktime_get_ns() - space->ticket.issued;

		cond_resched();
		if (try_survey(space, age))
			continue;
		if (age > PATIENCE_NS)
			close_ticket(space, false);
		else if (space->ticket.issued <= before)
			pause = clamp_t(u64, age, SHORTEST_PAUSE_NS, LONGEST_PAUSE_NS);
	}
	dtp_spaces_refill(spaces);
	mutex_unlock(&spaces->survey_lock);
	return pause;
}

void dtp_survey_settle(struct dtp_spaces *spaces)
{
	u64 now = ktime_get_ns(), pause;

	while ((pause = dtp_survey(spaces, now) / NSEC_PER_USEC))
		usleep_range(pause, 2 * pause);
}
