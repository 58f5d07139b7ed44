// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A library, whose first probe fires before its loader returns. */
#include <sys/sdt.h>

static __attribute__((constructor)) void set_up(void)
{
	DTRACE_PROBE(plugin, set__up);
}

long plugin_call(long value)
{
	DTRACE_PROBE1(plugin, called, value);
	return value + 1;
}
