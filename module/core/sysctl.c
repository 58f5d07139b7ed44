// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "core/sysctl.h"

#include "base/caps.h"
#include "capture/kernel_stack.h"
#include "compat/kernel.h"

static int aframes_range[] = { -1, DTP_MAX_AFRAMES };
static int interval_range[] = { 10 * NSEC_PER_USEC, NSEC_PER_SEC };
static int probes_range[] = { 1, 10000 };
static int rate_range[] = { 1, 100000 };
static int buffer_range[] = { 64, 0 /* set at load */ };
static int consumers_range[] = { 1, 4096 };
static int sites_range[] = { 0, 1000000 };

/* Works on a copy, so that no probe ever sees the -1 that asks for the measured value. */
static int aframes_handler(DTP_CTL_CONST struct ctl_table *table, int write, void *buffer,
			   size_t *length, loff_t *position)
{
	struct ctl_table copy = *table;
	int value = READ_ONCE(dtp_aframes);
	int err;

	copy.data = &value;
	err = proc_dointvec_minmax(&copy, write, buffer, length, position);
	if (!err && write)
		WRITE_ONCE(dtp_aframes, value < 0 ? dtp_measured_aframes : value);
	return err;
}

#define RANGED(name, variable, range, handler) \
	{ \
		.procname = name, .data = &(variable), .maxlen = sizeof(int), .mode = 0644, \
		.proc_handler = handler, .extra1 = &(range)[0], .extra2 = &(range)[1] \
	}
#define CAP(field, range) RANGED(#field, dtp_caps.field, range, proc_dointvec_minmax)

static struct ctl_table table[] = { RANGED("aframes", dtp_aframes, aframes_range, aframes_handler),
				    CAP(min_interval_ns, interval_range),
				    CAP(max_probes, probes_range),
				    CAP(max_rate_hz, rate_range),
				    CAP(max_buffer_kb, buffer_range),
				    CAP(max_consumers, consumers_range),
				    CAP(max_sites, sites_range),
				    {} };

static struct ctl_table_header *header;

static int share_of_memory_kb(unsigned int divisor)
{
	return min_t(u64, totalram_pages() * (PAGE_SIZE / 1024) / divisor, INT_MAX);
}

int __init dtp_sysctl_init(void)
{
	dtp_caps.max_buffer_kb = share_of_memory_kb(16);
	buffer_range[1] = share_of_memory_kb(2);
	header = dtp_register_sysctl("kern/dtrace/profile", table);
	return header ? 0 : -ENOMEM;
}

void dtp_sysctl_exit(void)
{
	unregister_sysctl_table(header);
}
