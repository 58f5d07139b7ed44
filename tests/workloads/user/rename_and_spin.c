// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A server whose main thread sleeps, and whose busy thread has a name of its own. */
#include <pthread.h>
#include <stdio.h>
#include <sys/prctl.h>

static void *work(void *unused)
{
	prctl(PR_SET_NAME, "worker");
	puts("ready");
	fflush(stdout);
	for (volatile int forever = 1; forever;)
		;
	return unused;
}

int main(void)
{
	pthread_t thread;

	return pthread_create(&thread, NULL, work, NULL) || pthread_join(thread, NULL);
}
