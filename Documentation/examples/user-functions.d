#!/usr/bin/env -S profctl -s
// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The 20 functions in which one process spends the most user time.
// Usage: user-functions.d -c 'COMMAND' | -p PID [SECONDS]

#pragma D option quiet
#pragma D option defaultargs

profile-997
/pid == $target && arg1/
{
	@samples[ufunc(arg1)] = count();
}

END
{
	trunc(@samples, 20);
	printf("%8s  %s\n", "SAMPLES", "FUNCTION");
	printa("%@8d  %A\n", @samples);
}

tick-1s
/++seconds == $1/
{
	exit(0);
}
