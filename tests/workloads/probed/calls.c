// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Functions that are entered and left in every way that C has. */
#include <fcntl.h>
#include <setjmp.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/sdt.h>
#include <unistd.h>

#include "steps.h"

FRAME long add_ten(long a, long b, long c, long d, long e, long f, long g, long h, long i, long j)
{
	return a + b + c + d + e + f + g + h + i + j;
}

static long arguments(void)
{
	return add_ten(1, -2, 3, -4, 5, -6, 7, -8, 9, 1L << 40);
}

FRAME long nest_inner(long value)
{
	DTRACE_PROBE(calls, inside);
	return value + 1;
}

FRAME long nest_middle(long value)
{
	return nest_inner(value) * 2;
}

FRAME long nest_outer(long value)
{
	long first = nest_middle(value);

	return first + nest_inner(value);
}

static FRAME long nested(void)
{
	return nest_outer(1) + 1;
}

FRAME long tail_callee(long value)
{
	return value * 3;
}

FRAME long tail_caller(long value)
{
	return tail_callee(value + 1);
}

static long tail(void)
{
	return tail_caller(1);
}

FRAME long recurse(long depth)
{
	long below = depth > 1 ? recurse(depth - 1) : 0;

	STAY();
	return below + 1;
}

static long recursion(void)
{
	return recurse(100);
}

static jmp_buf landing;

FRAME void jump_from(void)
{
	longjmp(landing, 1);
}

FRAME void jump_over(void)
{
	jump_from();
	STAY();
}

FRAME long jump_to(void)
{
	if (setjmp(landing))
		return 1;
	jump_over();
	return 0;
}

/* More often than the kernel has room for calls that never return. */
static long jumps(void)
{
	long landed = 0;

	for (int i = 0; i < 100; i++)
		landed += jump_to();
	return landed;
}

/* In user mode and in a system call by turns. Its new name says that it has got here. */
FRAME void burn(int fd)
{
	static char buffer[1 << 19];

	prctl(PR_SET_NAME, "burning");
	while (read(fd, buffer, sizeof(buffer)) > 0)
		for (volatile int i = 0; i < 2000000; i++)
			;
}

FRAME void busy_inner(void)
{
	nested();
	burn(open("/dev/urandom", O_RDONLY));
	STAY();
}

FRAME void busy_outer(void)
{
	busy_inner();
	STAY();
}

static FRAME long busy(void)
{
	busy_outer();
	return 0;
}

static long library(void)
{
	char *(*volatile look_up)(const char *name) = getenv;
	long found = 0;

	for (int i = 0; i < 25; i++)
		found += look_up("NO_SUCH_VARIABLE") != NULL;
	return found;
}

int main(int argc, char **argv)
{
	static const struct step steps[] = {
		{ "arguments", arguments }, { "nested", nested },
		{ "tail", tail },	    { "recursion", recursion },
		{ "jumps", jumps },	    { "busy", busy },
		{ "library", library },	    {},
	};

	return take_steps(steps, argc, argv);
}
