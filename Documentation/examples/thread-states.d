#!/usr/bin/env -S profctl -s
// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// For how many milliseconds each thread of a process ran, waited for a CPU, was stopped by its
// cgroup's CPU limit, and was blocked.
// Usage: thread-states.d -p PID | -c COMMAND [SECONDS]

#pragma D option quiet
#pragma D option defaultargs

wall-1ms
/pid == $target/
{
	@running[execname, tid] = sum(wallstate == "running");
	@runnable[execname, tid] = sum(wallstate == "runnable");
	@throttled[execname, tid] = sum(wallstate == "throttled");
	@blocked[execname, tid] = sum(wallstate == "blocked");
}

tick-1s
/++seconds == $1/
{
	exit(0);
}

END
{
	printf("%16s %8s %10s %10s %10s %10s\n", "THREAD", "TID", "RUNNING", "RUNNABLE",
	       "THROTTLED", "BLOCKED");
	printa("%16s %8d %@10d %@10d %@10d %@10d\n", @running, @runnable, @throttled, @blocked);
}
