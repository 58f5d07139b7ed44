#!/usr/bin/env -S profctl -s
// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// How often each Python function is called, and by which.
// Usage: python-calls.d -c 'python3 PROGRAM' | -p PID [SECONDS]
//
// It gives no times. A probe costs far more than a short line of Python, so they would rank
// functions by the lines that they run.

#pragma D option quiet
#pragma D option defaultargs
#pragma D option zdefs

self int depth;
self string name[int];

// Python 3.11 fires function-entry only while this probe is enabled, which costs a trap a line.
python$target:::line
{
}

python$target:::function-entry
{
	this->caller = self->depth ? self->name[self->depth] : "-";
	self->depth++;
	self->name[self->depth] = strjoin(basename(copyinstr(arg0)), strjoin(":", copyinstr(arg1)));
	@calls[this->caller, self->name[self->depth]] = count();
	fired = 1;
}

python$target:::function-return
/self->depth/
{
	self->depth--;
}

END
/fired/
{
	printf("%10s  %-32s %s\n", "CALLS", "CALLER", "FUNCTION");
	printa("%@10d  %-32s %s\n", @calls);
}

END
/!fired/
{
	printf("No function fired. Was this Python built with --with-dtrace?\n");
}

tick-1s
/++seconds == $1/
{
	exit(0);
}
