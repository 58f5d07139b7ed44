#!/usr/bin/env -S profctl -s
// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The 20 kernel functions that are on a CPU most, leaving out the idle loop.
// Usage: kernel-functions.d [SECONDS]

#pragma D option quiet
#pragma D option defaultargs

profile-997
/arg0 && !idle/
{
	@samples[func(arg0)] = count();
}

END
{
	trunc(@samples, 20);
	printf("%8s  %s\n", "SAMPLES", "FUNCTION");
	printa("%@8d  %a\n", @samples);
}

tick-1s
/++seconds == $1/
{
	exit(0);
}
