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

static inline __attribute__((always_inline)) void burn(long milliseconds)
{
	long end = cpu_microseconds() + milliseconds * 1000;

	while (cpu_microseconds() < end)
		for (volatile int i = 0; i < 50000; i++)
			;
}
