// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "layouts/reaper.h"

#include <linux/sched/mm.h>
#include <linux/slab.h>

#include "layouts/mmu_notifier.h"
#include "layouts/scan.h"

#define REAP_JIFFIES (HZ / 4)

/*
 * Removing a notifier can wait for the process. So this is a work item of its own, which may
 * outlast the consumer, and no process can hold up a close.
 */
static void free_entry(struct work_struct *work)
{
	struct dtp_mm_entry *entry = container_of(work, struct dtp_mm_entry, free_work.work);

	dtp_mmu_notifier_remove(entry);
	mmdrop(entry->mm);
	kvfree(entry);
}

static void reap_entry(struct dtp_mm_table *table, struct dtp_mm_entry *entry)
{
	struct dtp_code_map *code;

	if (!dtp_mm_table_remove(table, entry))
		return;
	list_del(&entry->reaper_link);
	dtp_scan_end(entry);
	code = rcu_replace_pointer(entry->code, NULL, true);
	if (code)
		dtp_layout_queue_push(table->queue, entry->end_layout);
	else
		dtp_layout_destroy(table->queue, entry->end_layout);
	dtp_code_map_destroy(table->queue, code);
	dtp_layout_queue_uncharge(table->queue, sizeof(*entry));
	INIT_RCU_WORK(&entry->free_work, free_entry);
	queue_rcu_work(dtp_workqueue, &entry->free_work);
}

static void reap_table(struct work_struct *work)
{
	struct dtp_mm_table *table = container_of(work, struct dtp_mm_table, reaper.work);
	struct dtp_mm_entry *entry, *next;

	mutex_lock(&table->mutex);
	list_for_each_entry_safe(entry, next, &table->reaper_entries, reaper_link) {
		bool idle = !READ_ONCE(entry->sampled);

		WRITE_ONCE(entry->sampled, false);
		if (!atomic_read(&entry->mm->mm_users) ||
		    (idle && dtp_layout_queue_is_half_full(table->queue)))
			reap_entry(table, entry);
	}
	if (!list_empty(&table->reaper_entries))
		queue_delayed_work(dtp_workqueue, &table->reaper, REAP_JIFFIES);
	mutex_unlock(&table->mutex);
}

void dtp_reaper_init(struct dtp_mm_table *table)
{
	INIT_LIST_HEAD(&table->reaper_entries);
	INIT_DELAYED_WORK(&table->reaper, reap_table);
}

void dtp_reaper_add(struct dtp_mm_table *table, struct dtp_mm_entry *entry)
{
	if (!list_empty(&entry->reaper_link))
		return;
	list_add_tail(&entry->reaper_link, &table->reaper_entries);
	queue_delayed_work(dtp_workqueue, &table->reaper, REAP_JIFFIES);
}

void dtp_reaper_deinit(struct dtp_mm_table *table)
{
	struct dtp_mm_entry *entry, *next;

	cancel_delayed_work_sync(&table->reaper);
	list_for_each_entry_safe(entry, next, &table->reaper_entries, reaper_link) {
		reap_entry(table, entry);
		cond_resched();
	}
}
