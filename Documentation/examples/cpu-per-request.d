#!/usr/bin/env -S profctl -s
// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// CPU time for each kind of request, in a server that marks its requests with two probes:
//     DTRACE_PROBE1(server, request__start, "search");
//     DTRACE_PROBE(server, request__done);
// Usage: cpu-per-request.d -c 'COMMAND' | -p PID [SECONDS]

#pragma D option quiet
#pragma D option defaultargs
#pragma D option zdefs

self string kind;
self uint64_t began;

*$target:::request-start
{
	self->kind = copyinstr(arg0);
	self->began = timestamp;
	fired = 1;
}

// A sample stands for about a millisecond.
profile-997
/pid == $target && self->began/
{
	@cpu[self->kind] = count();
}

*$target:::request-done
/self->began/
{
	@requests[self->kind] = count();
	@elapsed[self->kind] = sum(timestamp - self->began);
	self->began = 0;
}

END
/!fired/
{
	printf("No request began. Has the program a request-start probe?\n");
}

END
/fired/
{
	normalize(@elapsed, 1000000);
	printf("%10s %12s %10s  %s\n", "CPU(ms)", "ELAPSED(ms)", "REQUESTS", "KIND");
	printa("%@10d %@12d %@10d  %s\n", @cpu, @elapsed, @requests);
}

tick-1s
/++seconds == $1/
{
	exit(0);
}
