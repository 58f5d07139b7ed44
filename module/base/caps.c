// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "base/caps.h"

#include <linux/dtrace_profile.h>
#include <linux/mutex.h>
#include <linux/percpu.h>

struct dtp_caps dtp_caps = {
	.min_interval_ns = 200000,
	.max_probes = 1000,
	.max_rate_hz = 25000, /* All the probes that DTrace always lists add up to 19,402. */
	.max_consumers = 256,
	.max_sites = 100000,
};

static DEFINE_MUTEX(usage_lock);
static u64 consumers_used, probes_used, sites_used, memory_used;
static DEFINE_PER_CPU(u64, millihertz_used);

static bool charge_usage(u64 *used, u64 amount, u64 cap)
{
	bool fits;

	mutex_lock(&usage_lock);
	fits = *used + amount <= cap;
	if (fits)
		*used += amount;
	mutex_unlock(&usage_lock);
	return fits;
}

static void uncharge_usage(u64 *used, u64 amount)
{
	mutex_lock(&usage_lock);
	*used -= amount;
	mutex_unlock(&usage_lock);
}

int dtp_caps_check_interval(u64 interval)
{
	if (interval < READ_ONCE(dtp_caps.min_interval_ns) || interval > DTP_MAX_INTERVAL_NS)
		return -ERANGE;
	return 0;
}

int dtp_caps_get_consumer(void)
{
	return charge_usage(&consumers_used, 1, READ_ONCE(dtp_caps.max_consumers)) ? 0 : -EUSERS;
}

void dtp_caps_put_consumer(void)
{
	uncharge_usage(&consumers_used, 1);
}

int dtp_caps_get_probe(void)
{
	return charge_usage(&probes_used, 1, READ_ONCE(dtp_caps.max_probes)) ? 0 : -ENOSPC;
}

void dtp_caps_put_probe(void)
{
	uncharge_usage(&probes_used, 1);
}

int dtp_caps_get_site(void)
{
	return charge_usage(&sites_used, 1, READ_ONCE(dtp_caps.max_sites)) ? 0 : -ENOSPC;
}

void dtp_caps_put_site(void)
{
	uncharge_usage(&sites_used, 1);
}

int dtp_caps_get_memory(u64 bytes)
{
	u64 cap = READ_ONCE(dtp_caps.max_buffer_kb) * 1024ULL;

	return charge_usage(&memory_used, bytes, cap) ? 0 : -EDQUOT;
}

void dtp_caps_put_memory(u64 bytes)
{
	uncharge_usage(&memory_used, bytes);
}

static bool rate_fits(const struct cpumask *cpus, u64 millihertz)
{
	u64 cap = READ_ONCE(dtp_caps.max_rate_hz) * 1000ULL;
	unsigned int cpu;

	for_each_cpu(cpu, cpus)
		if (per_cpu(millihertz_used, cpu) + millihertz > cap)
			return false;
	return true;
}

int dtp_caps_get_rate(const struct cpumask *cpus, u64 millihertz)
{
	unsigned int cpu;
	bool fits;

	mutex_lock(&usage_lock);
	fits = rate_fits(cpus, millihertz);
	if (fits)
		for_each_cpu(cpu, cpus)
			per_cpu(millihertz_used, cpu) += millihertz;
	mutex_unlock(&usage_lock);
	return fits ? 0 : -EDQUOT;
}

void dtp_caps_put_rate(const struct cpumask *cpus, u64 millihertz)
{
	unsigned int cpu;

	mutex_lock(&usage_lock);
	for_each_cpu(cpu, cpus)
		per_cpu(millihertz_used, cpu) -= millihertz;
	mutex_unlock(&usage_lock);
}
