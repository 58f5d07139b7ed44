#!/usr/bin/env -S profctl -s
// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Calls and elapsed time for each Ruby method. OWN leaves out the Ruby methods that it calls.
// TOTAL has them, and so counts a recursive method's time at each level. Fibers confuse both.
// Usage: ruby-methods.d -c 'ruby -r ./hook.rb PROGRAM' | -p PID [SECONDS]
//
// Ruby fires these probes only while a TracePoint is enabled. This line, as hook.rb, is enough:
//     TracePoint.new(:call, :return) {}.enable

#pragma D option quiet
#pragma D option defaultargs
#pragma D option zdefs
#pragma D option bufsize=8m

self int depth;
self string name[int];
self uint64_t began[int], in_callees[int];

ruby$target:::method-entry
{
	self->depth++;
	self->name[self->depth] = strjoin(copyinstr(arg0), strjoin("#", copyinstr(arg1)));
	self->began[self->depth] = timestamp;
	@calls[self->name[self->depth]] = count();
	fired = 1;
}

ruby$target:::method-return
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
	printf("%12s %12s %10s  %s\n", "OWN(us)", "TOTAL(us)", "CALLS", "METHOD");
	printa("%@12d %@12d %@10d  %s\n", @own, @total, @calls);
}

END
/!fired/
{
	printf("No method fired. Is a TracePoint enabled, and was this Ruby built with --enable-dtrace?\n");
}

tick-1s
/++seconds == $1/
{
	exit(0);
}
