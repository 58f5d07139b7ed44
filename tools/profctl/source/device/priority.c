// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "source/device/priority.h"

#include <sched.h>
#include <sys/resource.h>

bool priority_is_ours_to_raise(void)
{
	return (sched_getscheduler(0) & ~SCHED_RESET_ON_FORK) == SCHED_OTHER &&
	       getpriority(PRIO_PROCESS, 0) <= 0;
}

/* Without CAP_SYS_NICE, RLIMIT_NICE may still allow a part of the way. */
void priority_raise_nice(void)
{
	int before = getpriority(PRIO_PROCESS, 0);

	for (int nice = PRIO_MIN; nice < before && setpriority(PRIO_PROCESS, 0, nice);)
		nice++;
}

bool priority_keep_from_children(void)
{
	return !sched_setscheduler(0, SCHED_OTHER | SCHED_RESET_ON_FORK, &(struct sched_param){});
}

void priority_set_real_time(pthread_t thread, bool is_real_time)
{
	pthread_setschedparam(thread, is_real_time ? SCHED_FIFO : SCHED_OTHER,
			      &(struct sched_param){ .sched_priority = is_real_time });
}
