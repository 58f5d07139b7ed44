#!/usr/bin/env -S profctl -s
// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The 10 lines of Python functions that take the most CPU time, each with its caller.
// Usage: python-functions.d -c 'python3 PROGRAM' | -p PID [SECONDS]
//
// It samples, so the program runs at its usual speed. python-calls.d counts calls.

#pragma D option quiet
#pragma D option defaultargs

profile-997
/pid == $target/
{
	@ms[jstack(2)] = count();
}

END
{
	trunc(@ms, 10);
	printa("%@d ms%k\n", @ms);
}

tick-1s
/++seconds == $1/
{
	exit(0);
}
