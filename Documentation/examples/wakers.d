#!/usr/bin/env -S profctl -s
// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Whom the threads of a process waited for, on what, and for how many milliseconds.
// Usage: wakers.d -p PID | -c COMMAND [SECONDS]

#pragma D option quiet
#pragma D option defaultargs

wall-1ms
/pid == $target && wakername != ""/
{
	@[execname, wallreason, wakername] = count();
}

tick-1s
/++seconds == $1/
{
	exit(0);
}

END
{
	printf("%16s %-14s %-16s %10s\n", "THREAD", "REASON", "WAKER", "MS");
	printa("%16s %-14s %-16s %@10d\n", @);
}
