#!/usr/bin/env -S profctl -s
// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// When in each second the CPUs are busy: a histogram a second, the columns of a heat map.
// Usage: subsecond.d [SECONDS]

#pragma D option quiet
#pragma D option defaultargs

BEGIN
{
	start = timestamp;
}

profile-997
/!idle/
{
	@offset = lquantize((timestamp - start) / 1000000 % 1000, 0, 1000, 50);
}

tick-1s
{
	printf("%Y, busy samples by millisecond:", walltimestamp);
	printa(@offset);
	trunc(@offset);
}

tick-1s
/++seconds == $1/
{
	exit(0);
}
