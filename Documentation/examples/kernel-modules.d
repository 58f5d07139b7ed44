#!/usr/bin/env -S profctl -s
// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Kernel time by module, leaving out the idle loop.
// Usage: kernel-modules.d [SECONDS]

#pragma D option quiet
#pragma D option defaultargs

profile-997
/arg0 && !idle/
{
	@samples[mod(arg0)] = count();
}

END
{
	printf("%8s  %s\n", "SAMPLES", "MODULE");
	printa("%@8d  %a\n", @samples);
}

tick-1s
/++seconds == $1/
{
	exit(0);
}
