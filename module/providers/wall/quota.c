// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "providers/wall/quota.h"

#include <linux/hash.h>
#include <linux/smp.h>

#include "compat/sched.h"

/*
 * A group gets more time at least once a second, so a stoppage whose end we missed is over by then.
 */
#define LONGEST_STOPPAGE_NS NSEC_PER_SEC

static struct dtp_stoppage *slot_of(struct dtp_quotas *quotas, const struct task_struct *task)
{
	return &quotas->latest[hash_ptr(dtp_task_group(task), DTP_QUOTA_SLOT_BITS)];
}

static bool is_open(const struct dtp_stoppage *stoppage, const struct task_struct *task, u64 now)
{
	return stoppage->group == dtp_task_group(task) && !stoppage->until &&
	       (s64)(now - stoppage->from) < LONGEST_STOPPAGE_NS;
}

void dtp_quota_note_stop(struct dtp_quotas *quotas, const struct task_struct *task, u64 now)
{
	struct dtp_stoppage *stoppage = slot_of(quotas, task);

	if (!is_open(stoppage, task, now))
		*stoppage =
			(struct dtp_stoppage){ dtp_task_group(task), now, 0, smp_processor_id() };
}

/* On another CPU the group may still have some time in hand, so a run there proves nothing. */
void dtp_quota_note_run(struct dtp_quotas *quotas, const struct task_struct *task, bool was_stopped,
			u64 now)
{
	struct dtp_stoppage *stoppage = slot_of(quotas, task);

	if (is_open(stoppage, task, now) && (was_stopped || stoppage->cpu == smp_processor_id()))
		stoppage->until = now;
}

u64 dtp_quota_stopped_ns(struct dtp_quotas *quotas, const struct task_struct *task, u64 from,
			 u64 until)
{
	const struct dtp_stoppage stoppage = *slot_of(quotas, task);

	if (!stoppage.group || stoppage.group != dtp_task_group(task))
		return 0;
	until = min(until, stoppage.until ?: stoppage.from + LONGEST_STOPPAGE_NS);
	from = max(from, stoppage.from);
	return until > from ? until - from : 0;
}
