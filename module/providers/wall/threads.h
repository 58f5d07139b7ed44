/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The threads that a wall probe follows. Each has two clocks: the time that it has run, and the
 * time that it has waited. A sample is due whenever a clock passes another period, so many short
 * waits weigh as much as one long one, and a thread's samples add up to its life.
 *
 * Times here are local_clock()'s, which is cheap, and close enough on all CPUs for lengths.
 */
#ifndef DTP_PROVIDERS_WALL_THREADS_H
#define DTP_PROVIDERS_WALL_THREADS_H

#include <linux/hash.h>
#include <linux/sched/clock.h>

#include "providers/probe.h"

#define DTP_THREAD_BUCKET_BITS 14

struct dtp_thread {
	struct task_struct *task; /* with no reference: its last switch removes it */
	struct dtp_thread *next; /* in its bucket */

	/* A lookup may still be passing through a removed entry, so that keeps its next. */
	struct dtp_thread *next_free;

	/* Only the task's own switches write these. */
	u64 since; /* its last switch */
	u64 ran, waited; /* until then */
	bool is_blocked; /* it left the CPU by its own choice */
	bool is_throttled;

	/* Whoever wakes it writes these, under its pi_lock. */
	u64 woken_at; /* 0 if nobody has since it last ran */
	u32 wake_flags, waker_pid, waker_tid;
	char waker_comm[16];

	/* These change under the lock. */
	u64 ran_periods, waited_periods; /* that have been sampled or counted */
	u64 due; /* the time waited at which the next period falls */
};

/* Lookups take no lock. Entries are never freed, so a stale pointer leads only to a miss. */
struct dtp_threads {
	const struct dtp_probe *probe;
	raw_spinlock_t lock;
	u64 started;
	bool is_scanned; /* all that were there at the start have been added */
	u64 unfollowed; /* a rough count, since it takes no lock */
	u32 used; /* entries past this have never been */
	struct dtp_thread *free;
	struct dtp_thread *buckets[1 << DTP_THREAD_BUCKET_BITS];
	struct dtp_thread entries[DTP_MAX_THREADS];
};

/* Empties the table. Nothing else may be using it. */
void dtp_threads_reset(struct dtp_threads *threads);

/* Process context: adds each living thread that passes the filter. */
void dtp_threads_scan(struct dtp_threads *threads, const bool *is_armed);

/* The rest needs interrupts off. */

static inline struct dtp_thread **dtp_threads_bucket(struct dtp_threads *threads,
						     const struct task_struct *task)
{
	return &threads->buckets[hash_ptr(task, DTP_THREAD_BUCKET_BITS)];
}

static inline struct dtp_thread *dtp_threads_find(struct dtp_threads *threads,
						  const struct task_struct *task)
{
	struct dtp_thread *thread = READ_ONCE(*dtp_threads_bucket(threads, task));

	while (thread && READ_ONCE(thread->task) != task)
		thread = READ_ONCE(thread->next);
	return thread;
}

/* Finds or adds the task. Gives NULL if it does not pass the filter, or there is no room. */
struct dtp_thread *dtp_threads_add(struct dtp_threads *threads, struct task_struct *task);
void dtp_threads_remove(struct dtp_threads *threads, struct task_struct *task);

/* How many periods fall in a thread's waits up to that total, and have not been taken yet. */
u64 dtp_thread_take_waited(struct dtp_threads *threads, struct dtp_thread *thread,
			   const struct task_struct *task, u64 waited);

/* How many periods a sample of the running thread stands for. */
u64 dtp_thread_take_ran(struct dtp_threads *threads, struct dtp_thread *thread, u64 ran);

/* Counts as missed what no sample has stood for, of the time that a thread has run. */
void dtp_thread_settle(struct dtp_threads *threads, struct dtp_thread *thread);

#endif
