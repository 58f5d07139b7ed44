/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Who serves requests. While any consumer wants layouts, each CPU has a dtrace_maps thread. It has
 * the lowest real-time priority, so it preempts the sampled task, and runs before a short-lived
 * process can exit. Where it could not preempt that task, a work item on any CPU does the job.
 */
#ifndef DTP_LAYOUTS_THREAD_H
#define DTP_LAYOUTS_THREAD_H

#include "base/work.h"
#include "layouts/mm_table.h"

/* A table's place in the list that the threads serve, and the work item that stands in for them. */
struct dtp_layout_worker {
	struct dtp_mm_table *table;
	struct list_head link;
	struct dtp_deferred_work deferred;
};

/* The first init starts the threads, and the last deinit stops them. */
int dtp_layout_worker_init(struct dtp_layout_worker *worker, struct dtp_mm_table *table);

/* When this returns, nothing is serving the table's requests. */
void dtp_layout_worker_deinit(struct dtp_layout_worker *worker);

/* Returns when each request that is open now has been served or given up. */
void dtp_layout_worker_flush(struct dtp_layout_worker *worker);

/* Probe context: whether this CPU's thread, once woken, runs before the current task goes on. */
bool dtp_layout_thread_would_preempt(void);

/* Probe context: wakes this CPU's thread, or else queues the worker. */
void dtp_layout_thread_wake(struct dtp_layout_worker *worker);

#endif
