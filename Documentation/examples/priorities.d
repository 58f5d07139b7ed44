#!/usr/bin/env -S profctl -s
// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Who runs at which priority. On Linux's scale under 100 is real-time, and 120 is nice 0.
// Usage: priorities.d [SECONDS]

#pragma D option quiet
#pragma D option defaultargs
#pragma D option aggsortkey

profile-499
/!idle/
{
	@samples[curthread->prio, curlwpsinfo->pr_clname, execname] = count();
}

END
{
	printf("%4s %-6s %-16s %8s\n", "PRIO", "CLASS", "COMMAND", "SAMPLES");
	printa("%4d %-6s %-16s %@8d\n", @samples);
}

tick-1s
/++seconds == $1/
{
	exit(0);
}
