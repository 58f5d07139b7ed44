// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Usage: hits COUNT. Passes a static probe that often, and calls a function as often. */
#include <stdlib.h>
#include <sys/sdt.h>

#include "../workloads/user/workload.h"

static KEPT long called(long turn)
{
	volatile long kept = turn;

	return kept;
}

int main(int argc, char **argv)
{
	long count = argc > 1 ? strtol(argv[1], NULL, 10) : 0;

	for (long turn = 0; turn < count; turn++) {
		DTRACE_PROBE2(bench, turn, turn % 2, "some text");
		called(turn);
	}
	return 0;
}
