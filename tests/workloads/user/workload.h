/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

/* Keeps its name and its frame, whatever the optimizer would like. */
#ifdef __clang__
#define KEPT __attribute__((noinline))
#else
#define KEPT __attribute__((noinline, noclone))
#endif

/* After a call, so that the call is no jump. */
#define RETURN_HERE() __asm__ volatile("")

static inline void say_ready(void)
{
	puts("ready");
	fflush(stdout);
}

static inline long cpu_microseconds(void)
{
	struct timespec time;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
	return time.tv_sec * 1000000 + time.tv_nsec / 1000;
}

/* A guest counts the time for which the host stalled it as CPU time, but takes no sample in it. */
#define LONGEST_TURN_US 4000

static inline __attribute__((always_inline)) void burn(long milliseconds)
{
	for (long left = milliseconds * 1000, last = cpu_microseconds(); left > 0;) {
		long turn;

		for (volatile int i = 0; i < 50000; i++)
			;
		turn = cpu_microseconds() - last;
		last += turn;
		left -= turn < LONGEST_TURN_US ? turn : LONGEST_TURN_US;
	}
}
