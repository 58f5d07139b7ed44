// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "layouts/vma_hook.h"

#include <linux/rculist.h>

#include "base/tracepoints.h"
#include "base/work.h"

#if DTP_USE_VMA_HOOK

static DEFINE_MUTEX(hook_lock);
static LIST_HEAD(hooked_tables); /* also read under RCU */
static struct tracepoint *hooked_tracepoint; /* NULL unless our probe is on it */

/* Skips a repeat, since one store can pass the tracepoint twice. */
static void leave_hint(struct dtp_hints *hints, unsigned long address)
{
	if (hints->addresses[hints->count % DTP_HINTS] != address &&
	    hints->addresses[(hints->count - 1) % DTP_HINTS] != address)
		hints->addresses[++hints->count % DTP_HINTS] = address;
}

/*
 * Whether a new VMA could make the map give a frame the wrong name. Generated code is named by its
 * address, so that takes a file on one side or the other:
 *
 * A file that is or may become code (any but a shared data mapping) counts if it lands on known
 * code. While a request is open it counts anywhere, since the sampled code may be in no map yet.
 * Anything else counts if it lands on a file's code.
 */
static bool could_misname(const struct dtp_code_map *map, bool has_request, unsigned long start,
			  unsigned long last, const struct vm_area_struct *vma)
{
	if (vma->vm_file && (vma->vm_flags & (VM_EXEC | VM_MAYSHARE)) != VM_MAYSHARE)
		return has_request || dtp_code_map_touches(map, start, last);
	return dtp_code_map_touches_file(map, start, last);
}

/* A new library always counts as a change, so that it gets a layout at once. */
static bool is_library(const struct vm_area_struct *vma)
{
	return vma->vm_file && (vma->vm_flags & (VM_EXEC | VM_MAYSHARE)) == VM_EXEC;
}

/*
 * Whether the range overlaps a change since the map was made. The samples of an open request may
 * have run in a library that so far only the log knows of.
 */
static bool replaces_logged(const struct dtp_vma_log *log, const struct dtp_code_map *map,
			    unsigned long start, unsigned long last)
{
	u64 changes = atomic64_read(&log->changes);
	u64 unseen = changes - (map ? map->changes : 0);

	return !dtp_vma_log_remembers(0, unseen) ||
	       dtp_vma_log_touches(log, changes - unseen, changes, start, last);
}

static void log_store(struct dtp_mm_entry *entry, unsigned long start, unsigned long last,
		      const struct vm_area_struct *vma)
{
	const struct dtp_code_map *draft = rcu_dereference(entry->draft);
	const struct dtp_code_map *map = rcu_dereference(entry->code);
	bool has_request = READ_ONCE(entry->request.id);
	struct dtp_vma_log *log = &entry->log;
	bool hits_draft = dtp_code_map_touches(draft, start, last) &&
			  could_misname(draft, true, start, last, vma);

	if (hits_draft || is_library(vma) || could_misname(map, has_request, start, last, vma) ||
	    (has_request && replaces_logged(log, map, start, last))) {
		unsigned int i = atomic64_fetch_inc(&log->changes) % DTP_LOGGED_CHANGES;

		log->ranges[i].start = start;
		log->ranges[i].last = last;
		log->hit_draft |= hits_draft;
	} else if (vma->vm_flags & VM_EXEC) {
		leave_hint(&log->code, start);
	} else {
		leave_hint(&log->data, start);
		leave_hint(&log->data, last + 1);
	}
}

/*
 * This runs for every maple tree in the kernel. So the mm is only a guess at an address, and is not
 * followed: it is an mm if the table has it.
 */
static void on_ma_write(void *unused, const char *caller, struct ma_state *mas, unsigned long pivot,
			void *stored_vma)
{
	const struct mm_struct *mm = container_of(mas->tree, struct mm_struct, mm_mt);
	struct dtp_mm_table *table;

	/* An unmap misnames nothing, until something else is mapped there. */
	if (!stored_vma || xa_is_internal(stored_vma))
		return;
	rcu_read_lock();
	list_for_each_entry_rcu(table, &hooked_tables, hook_link) {
		struct dtp_mm_entry *entry = dtp_mm_table_find(table, mm);

		if (entry)
			log_store(entry, mas->index, mas->last, stored_vma);
	}
	rcu_read_unlock();
}

static int register_hook(void)
{
	struct tracepoint *tracepoint = dtp_find_tracepoint("ma_write");
	int err =
		tracepoint ? tracepoint_probe_register(tracepoint, on_ma_write, NULL) : -EOPNOTSUPP;

	if (!err)
		hooked_tracepoint = tracepoint;
	return err;
}

static void unregister_idle_hook(struct work_struct *work)
{
	mutex_lock(&hook_lock);
	if (hooked_tracepoint && list_empty(&hooked_tables)) {
		tracepoint_probe_unregister(hooked_tracepoint, on_ma_write, NULL);
		hooked_tracepoint = NULL;
	}
	mutex_unlock(&hook_lock);
}

int dtp_vma_hook_add(struct dtp_mm_table *table)
{
	int err;

	mutex_lock(&hook_lock);
	err = hooked_tracepoint ? 0 : register_hook();
	if (!err)
		list_add_rcu(&table->hook_link, &hooked_tables);
	mutex_unlock(&hook_lock);
	return err;
}

/*
 * On PREEMPT_RT a runaway real-time task stops RCU grace periods, and that is just when a profile
 * is wanted. Registering a probe waits for a grace period to follow the last unregistering. So we
 * unregister only after one has passed: while they are stopped, the next consumer finds the probe
 * still there.
 */
void dtp_vma_hook_remove(struct dtp_mm_table *table)
{
	static struct rcu_work idle = { .work = __WORK_INITIALIZER(idle.work,
								   unregister_idle_hook) };

	mutex_lock(&hook_lock);
	list_del_rcu(&table->hook_link);
	mutex_unlock(&hook_lock);
	queue_rcu_work(dtp_workqueue, &idle);
}

#endif
