/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Some processes and all their descendants, as one bit for each process id. Every fork rewrites
 * the child's bit, so orphans stay in, a reused pid drops out, and the set can never overflow.
 */
#ifndef DTP_LINEAGE_H
#define DTP_LINEAGE_H

#include <linux/bitops.h>
#include <linux/sched.h>
#include <linux/threads.h>

struct dtp_lineage {
	struct list_head link;
	DECLARE_BITMAP(members, PID_MAX_LIMIT); /* by pid in the initial namespace */
};

void dtp_lineage_init(void);
void dtp_lineage_exit(void);
bool dtp_lineage_available(void);

/* Returns an ERR_PTR on failure. Takes the CPU hotplug lock, as does destroying. */
struct dtp_lineage *dtp_lineage_create(const u32 *pids, u32 count, struct pid_namespace *ns);
void dtp_lineage_destroy(struct dtp_lineage *lineage);

static inline bool dtp_lineage_has(const struct dtp_lineage *lineage,
				   const struct task_struct *task)
{
	return test_bit(task->tgid, lineage->members);
}

#endif
