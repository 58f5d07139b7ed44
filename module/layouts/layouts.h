/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * A layout is the list of an mm's executable mappings, by which the reader names user addresses.
 * This header is the way into the folder.
 *
 * Probe context cannot walk VMAs. It only looks the mm up (mm_table.h) and checks that its last
 * layout is still current (code_map.h, vma_log.h). If not, it opens a request for a new layout, and
 * gives the sample the id that this will have. A thread (thread.h) then serves the request
 * (requests.h), as a rule before the sampled task runs on: it reads the VMAs (scan.h) and puts the
 * layout where the reader finds it (queue.h).
 */
#ifndef DTP_LAYOUTS_LAYOUTS_H
#define DTP_LAYOUTS_LAYOUTS_H

#include "layouts/thread.h"

struct dtp_layouts {
	struct rcu_head rcu;
	struct dtp_mm_table table;
	struct dtp_layout_queue queue;
	struct dtp_layout_worker worker;
};

/* Gives an ERR_PTR on failure. The budget is in bytes. */
struct dtp_layouts *dtp_layouts_create(u64 budget, struct dtp_stream *stream,
				       struct pid_namespace *ns);

/* No probe may fire by now. Takes NULL. */
void dtp_layouts_destroy(struct dtp_layouts *layouts);

/*
 * Probe context: the id of the layout for a sample of a task in the current mm, or 0 if it is lost.
 * If the caller says that it will wait, it calls dtp_layouts_wait_current() before the task goes
 * on.
 */
u64 dtp_layouts_current_id(struct dtp_layouts *layouts, struct task_struct *task, unsigned long pc,
			   bool will_wait);

/* These sleep until the layouts requested so far, for this task or for all, are queued or lost. */
void dtp_layouts_wait_current(struct dtp_layouts *layouts);
void dtp_layouts_wait_all(struct dtp_layouts *layouts);

#endif
