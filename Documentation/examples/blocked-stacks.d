#!/usr/bin/env -S profctl -s
// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The ten stacks in which a process was blocked longest, in milliseconds. Sleeps are left out,
// since the program chose them.
// Usage: blocked-stacks.d -p PID | -c COMMAND [SECONDS]

#pragma D option quiet
#pragma D option defaultargs

wall-1ms
/pid == $target && wallstate == "blocked" && wallreason != "sleep"/
{
	@[wallreason, jstack()] = count();
}

tick-1s
/++seconds == $1/
{
	exit(0);
}

END
{
	trunc(@, 10);
}
