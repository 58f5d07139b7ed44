#!/usr/bin/env -S profctl -s
// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// How often each Ruby method is called, and by which. Fibers confuse the callers.
// Usage: ruby-calls.d -c 'ruby -r ./hook.rb PROGRAM' | -p PID [SECONDS]
//
// It gives no times. A probe costs far more than a short method, so they would rank methods by
// the calls that they make.
//
// Ruby fires these probes only while a TracePoint is enabled. This line, as hook.rb, is enough:
//     TracePoint.new(:call, :return) {}.enable

#pragma D option quiet
#pragma D option defaultargs
#pragma D option zdefs

self int depth;
self string name[int];

ruby$target:::method-entry
{
	this->caller = self->depth ? self->name[self->depth] : "-";
	self->depth++;
	self->name[self->depth] = strjoin(copyinstr(arg0), strjoin("#", copyinstr(arg1)));
	@calls[this->caller, self->name[self->depth]] = count();
	fired = 1;
}

ruby$target:::method-return
/self->depth/
{
	self->depth--;
}

END
/fired/
{
	printf("%10s  %-32s %s\n", "CALLS", "CALLER", "METHOD");
	printa("%@10d  %-32s %s\n", @calls);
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
