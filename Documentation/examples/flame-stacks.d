#!/usr/bin/env -S profctl -s
// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Kernel and user stacks of all that runs, in the form that flame graphs are made from.
// Usage: flame-stacks.d [SECONDS] >stacks; stackcollapse.pl stacks | flamegraph.pl >cpu.svg

#pragma D option quiet
#pragma D option defaultargs
#pragma D option stackframes=100

profile-99
/!idle/
{
	@stacks[stack(), ustack()] = count();
}

/* stackcollapse.pl drops the first three lines. */
END
{
	printf("\n\n\n");
	printa("%k%k%@16d\n", @stacks);
}

tick-1s
/++seconds == $1/
{
	exit(0);
}
