/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The threads that hold thread-local variables. A thread is an id and a start time, so a later
 * one with the same tid has none of its variables. Nothing reports an exit: we have to ask.
 */
#ifndef PROFCTL_D_RUN_THREADS_H
#define PROFCTL_D_RUN_THREADS_H

#include "base/table.h"
#include "d/run/runner.h"

#define THREAD_WORDS 2 /* the id, then the start time */

struct threads {
	struct table by_id;
	struct thread_watch watch;
	uint32_t own_tid; /* that BEGIN fired in */
	size_t arrivals, census_arrivals; /* since the last census, and what calls for the next */
	uint64_t gone_time; /* when the stream passes it, some threads can be forgotten; or 0 */
};

void threads_init(struct threads *threads);
void threads_deinit(struct threads *threads);

uint64_t thread_id(const struct event *event);
uint64_t thread_start(const struct threads *threads, const struct event *event);

/* Notes that the thread holds a variable. */
void threads_add(struct threads *threads, const uint64_t thread[THREAD_WORDS]);

/* Asks which threads have exited. Their samples may still be on the way, so they stay for now. */
void threads_census(struct threads *threads);

/*
 * A sweep calls threads_keep() for each variable that it would keep, and then threads_prune().
 * The first returns false for a thread that can have no samples after this time.
 */
bool threads_keep(struct threads *threads, const uint64_t thread[THREAD_WORDS], uint64_t now);
void threads_prune(struct threads *threads);

#endif
