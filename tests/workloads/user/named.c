// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Usage: named MILLISECONDS [PROGRAM ARGUMENT...]. Says "ready", spins in the function that NAME
 * stands for, and then becomes PROGRAM. As a library, run() does the spinning.
 */
#include "workload.h"

#include <unistd.h>

#ifndef NAME
#define NAME unnamed
#endif

static const char *volatile last_spinner;

static KEPT void NAME(long milliseconds)
{
	burn(milliseconds);
	last_spinner = __func__; /* so that no two variants share a build-id */
}

void run(long milliseconds);

KEPT void run(long milliseconds)
{
	NAME(milliseconds);
	RETURN_HERE();
}

int main(int argc, char **argv)
{
	say_ready();
	run(argc > 1 ? strtol(argv[1], NULL, 10) : 0);
	return argc > 2 ? execv(argv[2], argv + 2) : 0;
}
