#!/usr/bin/env -S profctl -s
// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Calls and elapsed time for each Python function. OWN leaves out the Python functions that it
// calls. TOTAL has them, and so counts a recursive function's time at each level.
// Usage: python-functions.d -c 'python3 PROGRAM' | -p PID [SECONDS]

#pragma D option quiet
#pragma D option defaultargs
#pragma D option zdefs
#pragma D option bufsize=8m

self int depth;
self string name[int];
self uint64_t began[int], in_callees[int];

// Python 3.11 fires function-entry only while this probe is enabled, which costs a trap a line.
python$target:::line
{
}

python$target:::function-entry
{
	self->depth++;
	self->name[self->depth] = strjoin(basename(copyinstr(arg0)), strjoin(":", copyinstr(arg1)));
	self->began[self->depth] = timestamp;
	@calls[self->name[self->depth]] = count();
	fired = 1;
}

python$target:::function-return
/self->depth/
{
	this->spent = timestamp - self->began[self->depth];
	@total[self->name[self->depth]] = sum(this->spent);
	@own[self->name[self->depth]] = sum(this->spent - self->in_callees[self->depth]);
	self->in_callees[self->depth] = 0;
	self->depth--;
	self->in_callees[self->depth] += this->spent;
}

END
/fired/
{
	normalize(@total, 1000);
	normalize(@own, 1000);
	printf("%12s %12s %10s  %s\n", "OWN(us)", "TOTAL(us)", "CALLS", "FUNCTION");
	printa("%@12d %@12d %@10d  %s\n", @own, @total, @calls);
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
