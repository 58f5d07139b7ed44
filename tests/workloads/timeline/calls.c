// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Usage: calls serve|recurse|jump|wait. Makes a known number of calls; wait serves after a line. */
#include <pthread.h>
#include <setjmp.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/sdt.h>

#define REQUESTS 10
#define DEPTH 100

static jmp_buf landing;

#ifdef OWN_HOOKS
/* NOLINTBEGIN(bugprone-reserved-identifier) */
__attribute__((no_instrument_function)) void __cyg_profile_func_enter(void *callee, void *site)
{
}

__attribute__((no_instrument_function)) void __cyg_profile_func_exit(void *callee, void *site)
{
}
/* NOLINTEND(bugprone-reserved-identifier) */
#endif

static long do_parse(long request)
{
	DTRACE_PROBE2(calls, request__parsed, request, (int)-request);
	return request * 2;
}

static long do_request(long request)
{
	return do_parse(request) + 1;
}

static void *serve(void *name)
{
	if (name)
		prctl(PR_SET_NAME, name);
	for (long request = 1; request <= REQUESTS; request++)
		do_request(request);
	return NULL;
}

static long do_recurse(long depth)
{
	return depth < DEPTH ? do_recurse(depth + 1) : depth;
}

static void do_jump(void)
{
	longjmp(landing, 1);
}

static long do_land(void)
{
	if (!setjmp(landing))
		do_jump();
	return 7;
}

int main(int argc, char **argv)
{
	pthread_t worker;

	if (argc != 2)
		return 2;
	if (!strcmp(argv[1], "recurse"))
		return do_recurse(1) != DEPTH;
	if (!strcmp(argv[1], "jump"))
		return do_land() != 7;
	if (!strcmp(argv[1], "wait") && (puts("ready") < 0 || fflush(stdout) || getchar() < 0))
		return 1;
	if (pthread_create(&worker, NULL, serve, "worker"))
		return 1;
	serve(NULL);
	return pthread_join(worker, NULL);
}
