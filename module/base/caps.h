/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Limits on what all consumers together may use. Each get charges a resource or gives the error for
 * its cap, and each put returns it. Lowering a cap refuses new requests, and takes nothing away.
 */
#ifndef DTP_BASE_CAPS_H
#define DTP_BASE_CAPS_H

#include <linux/cpumask.h>
#include <linux/types.h>

/* The sysctls of the same names. They can change at any time. */
struct dtp_caps {
	int min_interval_ns;
	int max_probes;
	int max_rate_hz;
	int max_buffer_kb;
	int max_consumers;
	int max_sites;
};

extern struct dtp_caps dtp_caps;

int dtp_caps_check_interval(u64 interval);

int dtp_caps_get_consumer(void);
void dtp_caps_put_consumer(void);

int dtp_caps_get_probe(void);
void dtp_caps_put_probe(void);

int dtp_caps_get_site(void);
void dtp_caps_put_site(void);

int dtp_caps_get_memory(u64 bytes);
void dtp_caps_put_memory(u64 bytes);

int dtp_caps_get_rate(const struct cpumask *cpus, u64 millihertz);
void dtp_caps_put_rate(const struct cpumask *cpus, u64 millihertz);

/* Rounded down, so that profile-997 fits a cap of 997. */
static inline u64 dtp_millihertz(u64 interval)
{
	return interval ? 1000000000000ULL / interval : 0;
}

#endif
