// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "base/work.h"

#include "compat/kernel.h"

struct workqueue_struct *dtp_workqueue, *dtp_collect_workqueue;

/* Unbound, so that a CPU taken by a real-time task cannot hold up every reader. */
int dtp_workqueue_init(void)
{
	dtp_workqueue = alloc_workqueue(KBUILD_MODNAME, WQ_UNBOUND | WQ_HIGHPRI, 0);
	if (!dtp_workqueue)
		return -ENOMEM;
	dtp_collect_workqueue =
		alloc_workqueue(KBUILD_MODNAME "_collect", WQ_UNBOUND | WQ_HIGHPRI, 0);
	if (!dtp_collect_workqueue)
		destroy_workqueue(dtp_workqueue);
	return dtp_collect_workqueue ? 0 : -ENOMEM;
}

void dtp_workqueue_exit(void)
{
	rcu_barrier(); /* Work from queue_rcu_work() is queued only after a grace period. */
	destroy_workqueue(dtp_collect_workqueue);
	destroy_workqueue(dtp_workqueue);
}

static void queue_deferred_work(struct irq_work *irq_work)
{
	queue_work(dtp_workqueue,
		   &container_of(irq_work, struct dtp_deferred_work, irq_work)->work);
}

/* PREEMPT_RT would run a plain irq_work in a per-CPU thread, which a real-time task can starve. */
void dtp_deferred_work_init(struct dtp_deferred_work *deferred, work_func_t function)
{
	deferred->irq_work = IRQ_WORK_INIT_HARD(queue_deferred_work);
	INIT_WORK(&deferred->work, function);
}

void dtp_deferred_work_cancel(struct dtp_deferred_work *deferred)
{
	irq_work_sync(&deferred->irq_work);
	cancel_work_sync(&deferred->work);
}
