// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "lineage.h"

#include <linux/mm.h>
#include <linux/rculist.h>
#include <linux/sched/signal.h>
#include <linux/tracepoint.h>
#include <linux/vmalloc.h>

#include "caps.h"

static struct tracepoint *fork_tracepoint;

/* The fork hook is registered while this list has entries. */
static LIST_HEAD(lineages);
static DEFINE_MUTEX(lineages_lock);

static void forked(void *unused, struct task_struct *parent, struct task_struct *child)
{
	struct dtp_lineage *lineage;

	if (!thread_group_leader(child))
		return;
	rcu_read_lock();
	list_for_each_entry_rcu(lineage, &lineages, link) {
		/* Clear first, or we could undo the work of a concurrent add_living(). */
		clear_bit(child->tgid, lineage->members);
		smp_mb__after_atomic(); /* Pairs with add(). */
		if (dtp_lineage_has(lineage, parent))
			set_bit(child->tgid, lineage->members);
	}
	rcu_read_unlock();
}

static void add(struct dtp_lineage *lineage, const struct task_struct *task)
{
	set_bit(task->tgid, lineage->members);
	smp_mb__after_atomic(); /* Pairs with forked(). */
}

/* One pass is enough, since the task list has parents before their children. */
static int add_living(struct dtp_lineage *lineage, const u32 *pids, u32 count,
		      struct pid_namespace *ns)
{
	struct task_struct *task;
	u32 i;

	for (i = 0; i < count; i++) {
		task = pid_task(find_pid_ns(pids[i], ns), PIDTYPE_TGID);
		if (!task)
			return -ESRCH;
		add(lineage, task);
	}
	for_each_process(task)
		if (pid_alive(task) && dtp_lineage_has(lineage, rcu_dereference(task->real_parent)))
			add(lineage, task);
	return 0;
}

static int follow_forks(struct dtp_lineage *lineage)
{
	int err = 0;

	mutex_lock(&lineages_lock);
	if (IS_ENABLED(CONFIG_TRACEPOINTS) && list_empty(&lineages))
		err = tracepoint_probe_register(fork_tracepoint, forked, NULL);
	if (!err)
		list_add_rcu(&lineage->link, &lineages);
	mutex_unlock(&lineages_lock);
	return err;
}

struct dtp_lineage *dtp_lineage_create(const u32 *pids, u32 count, struct pid_namespace *ns)
{
	struct dtp_lineage *lineage;
	int err;

	if (!dtp_lineage_available())
		return ERR_PTR(-EOPNOTSUPP);
	if (dtp_caps_get_memory(sizeof(*lineage)))
		return ERR_PTR(-ENOMEM);
	/* kvzalloc() would round it up to twice what the cap was charged. */
	lineage = __vmalloc(sizeof(*lineage), GFP_KERNEL_ACCOUNT | __GFP_ZERO | __GFP_NOWARN);
	err = lineage ? follow_forks(lineage) : -ENOMEM;
	if (err) {
		vfree(lineage);
		dtp_caps_put_memory(sizeof(*lineage));
		return ERR_PTR(err);
	}

	rcu_read_lock();
	err = add_living(lineage, pids, count, ns);
	rcu_read_unlock();
	if (err) {
		dtp_lineage_destroy(lineage);
		return ERR_PTR(err);
	}
	return lineage;
}

void dtp_lineage_destroy(struct dtp_lineage *lineage)
{
	mutex_lock(&lineages_lock);
	list_del_rcu(&lineage->link);
	if (IS_ENABLED(CONFIG_TRACEPOINTS) && list_empty(&lineages))
		tracepoint_probe_unregister(fork_tracepoint, forked, NULL);
	mutex_unlock(&lineages_lock);

	/* Wait here, so that the memory stays under its cap until it is really free. */
	synchronize_rcu();
	vfree(lineage);
	dtp_caps_put_memory(sizeof(*lineage));
}

bool dtp_lineage_available(void)
{
	return IS_ENABLED(CONFIG_TRACEPOINTS) && fork_tracepoint;
}

static void __init find_fork_tracepoint(struct tracepoint *tracepoint, void *unused)
{
	if (!strcmp(tracepoint->name, "sched_process_fork"))
		fork_tracepoint = tracepoint;
}

void __init dtp_lineage_init(void)
{
	if (IS_ENABLED(CONFIG_TRACEPOINTS))
		for_each_kernel_tracepoint(find_fork_tracepoint, NULL);
}

void dtp_lineage_exit(void)
{
	tracepoint_synchronize_unregister();
}
