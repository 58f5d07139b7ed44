#!/usr/bin/env -S profctl -s
// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// How late timers fire on each CPU, which shows where interrupts are held off.
// Usage: timer-lateness.d [SECONDS]

#pragma D option quiet
#pragma D option defaultargs
#pragma D option aggsortkey

profile-997
{
	@late[cpu] = quantize(arg2);
	@worst = max(arg2);
}

END
{
	printa("CPU %d, nanoseconds late:%@d\n", @late);
	printa("Worst: %@d ns\n", @worst);
}

tick-1s
/++seconds == $1/
{
	exit(0);
}
