/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Gets a thread a CPU on a saturated machine. What is not permitted is left undone. */
#ifndef PROFCTL_SOURCE_DEVICE_PRIORITY_H
#define PROFCTL_SOURCE_DEVICE_PRIORITY_H

#include <pthread.h>
#include <stdbool.h>

/* False if the user has chosen a lower priority or another policy, as with nice or chrt. */
bool priority_is_ours_to_raise(void);

/* These two are for the calling thread. The second keeps the first from all that it starts. */
void priority_raise_nice(void);
bool priority_keep_from_children(void);

/*
 * A nice value counts only within a cgroup or an autogroup. The lowest real-time priority counts
 * everywhere, and preempts no real-time task. It is for a thread whose work is small and bounded.
 */
void priority_set_real_time(pthread_t thread, bool is_real_time);

#endif
