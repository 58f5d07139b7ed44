/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Finds the threads that did nothing but wait, such as those of an idle pool, which would drown a
 * wall-clock profile. Documentation/waiting.md has the rule.
 */
#ifndef PROFCTL_PROFILE_IDLE_THREADS_H
#define PROFCTL_PROFILE_IDLE_THREADS_H

#include "base/table.h"
#include "source/event.h"

struct idle_threads {
	const struct store *store;
	struct table by_task; /* the store has a thread anew for each name that it has had */
};

void idle_threads_init(struct idle_threads *idle, const struct store *store);

/* A sink's function. */
bool idle_threads_take(void *idle, const struct event *event);

/*
 * Clears the idle ones in an array by thread, unless all are idle, and counts them. Ends the
 * search.
 */
size_t idle_threads_finish(struct idle_threads *idle, bool *is_selected);

#endif
