// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "layouts/layouts.h"

#include "layouts/reaper.h"
#include "layouts/requests.h"
#include "layouts/vma_hook.h"

u64 dtp_layouts_current_id(struct dtp_layouts *layouts, struct task_struct *task, unsigned long pc,
			   bool will_wait)
{
	u64 id;

	rcu_read_lock();
	id = dtp_mm_table_last_layout(&layouts->table, pc);
	if (unlikely(!id)) {
		id = dtp_mm_table_request(&layouts->table, task, pc,
					  dtp_layout_thread_would_preempt(), will_wait);
		if (!id)
			atomic64_inc(&layouts->queue.lost);
		/* Even with no request, since the table may need more entries. */
		dtp_layout_thread_wake(&layouts->worker);
	}
	rcu_read_unlock();
	return id;
}

void dtp_layouts_wait_current(struct dtp_layouts *layouts)
{
	const struct dtp_mm_entry *entry;
	bool has_request;

	rcu_read_lock();
	entry = dtp_mm_table_find(&layouts->table, current->mm);
	has_request = entry && READ_ONCE(entry->request.id);
	rcu_read_unlock();
	if (has_request)
		dtp_layouts_wait_all(layouts);
}

void dtp_layouts_wait_all(struct dtp_layouts *layouts)
{
	dtp_layout_worker_flush(&layouts->worker);
}

struct dtp_layouts *dtp_layouts_create(u64 budget, struct dtp_stream *stream,
				       struct pid_namespace *ns)
{
	struct dtp_layouts *layouts = kvzalloc(sizeof(*layouts), GFP_KERNEL_ACCOUNT);
	int err;

	if (!layouts)
		return ERR_PTR(-ENOMEM);
	err = dtp_layout_queue_init(&layouts->queue, budget, stream);
	if (err)
		goto free;
	dtp_mm_table_init(&layouts->table, &layouts->queue, ns);
	dtp_reaper_init(&layouts->table);
	err = dtp_vma_hook_add(&layouts->table);
	if (err)
		goto deinit;
	err = dtp_layout_worker_init(&layouts->worker, &layouts->table);
	if (err)
		goto unhook;
	return layouts;

unhook:
	dtp_vma_hook_remove(&layouts->table);
deinit:
	dtp_mm_table_deinit(&layouts->table);
	dtp_layout_queue_deinit(&layouts->queue);
free:
	kvfree_rcu(layouts, rcu);
	return ERR_PTR(err);
}

void dtp_layouts_destroy(struct dtp_layouts *layouts)
{
	if (!layouts)
		return;
	dtp_layout_worker_deinit(&layouts->worker);
	dtp_vma_hook_remove(&layouts->table);
	dtp_requests_cancel(&layouts->table);
	dtp_reaper_deinit(&layouts->table);
	dtp_mm_table_deinit(&layouts->table);
	dtp_layout_queue_deinit(&layouts->queue);
	kvfree_rcu(layouts, rcu);
}
