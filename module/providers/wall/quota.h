/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * When cgroups were stopped by their CPU limits. The scheduler shows that only in the task that it
 * takes off a CPU, while all the group's runnable tasks must wait. So the time is noted by group.
 *
 * These are hints, which CPUs share with no lock. A race can only move time between two states.
 */
#ifndef DTP_PROVIDERS_WALL_QUOTA_H
#define DTP_PROVIDERS_WALL_QUOTA_H

#include <linux/sched.h>

#define DTP_QUOTA_SLOT_BITS 8

struct dtp_quotas {
	struct dtp_stoppage {
		const void *group; /* only compared */
		u64 from, until; /* until is 0 while it lasts */
		unsigned int cpu;
	} latest[1 << DTP_QUOTA_SLOT_BITS];
};

/* The task is leaving this CPU because of the limit. */
void dtp_quota_note_stop(struct dtp_quotas *quotas, const struct task_struct *task, u64 now);

/* The task is coming onto this CPU. was_stopped says that it had left because of the limit. */
void dtp_quota_note_run(struct dtp_quotas *quotas, const struct task_struct *task, bool was_stopped,
			u64 now);

/* For how long, between those times, the task's group was stopped. */
u64 dtp_quota_stopped_ns(struct dtp_quotas *quotas, const struct task_struct *task, u64 from,
			 u64 until);

#endif
