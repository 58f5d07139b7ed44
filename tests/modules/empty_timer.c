// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * The floor under any sampler. A write of N to the parameter "run" fires an empty timer on each CPU
 * at "rate" Hz for N milliseconds, and "firings" then says how often.
 */
#include <linux/cpu.h>
#include <linux/delay.h>
#include <linux/module.h>

#include "compat/kernel.h"

struct empty_timer {
	struct hrtimer hrtimer;
	unsigned long firings;
};

static DEFINE_PER_CPU(struct empty_timer, timers);

static unsigned int rate = 4999;
module_param(rate, uint, 0600);

static u64 interval_ns;
static unsigned long firings;
module_param(firings, ulong, 0400);

static enum hrtimer_restart fire(struct hrtimer *hrtimer)
{
	container_of(hrtimer, struct empty_timer, hrtimer)->firings++;
	hrtimer_forward_now(hrtimer, interval_ns);
	return HRTIMER_RESTART;
}

static void arm(void *unused)
{
	struct empty_timer *timer = this_cpu_ptr(&timers);

	timer->firings = 0;
	hrtimer_setup(&timer->hrtimer, fire, CLOCK_MONOTONIC, HRTIMER_MODE_REL_PINNED_HARD);
	hrtimer_start(&timer->hrtimer, interval_ns, HRTIMER_MODE_REL_PINNED_HARD);
}

static int run_for(const char *text, const struct kernel_param *param)
{
	unsigned int ms, cpu;
	int err = kstrtouint(text, 10, &ms);

	if (err)
		return err;
	interval_ns = NSEC_PER_SEC / clamp(rate, 1U, 100000U);
	cpus_read_lock();
	on_each_cpu(arm, NULL, true);
	msleep_interruptible(ms);
	firings = 0;
	for_each_online_cpu(cpu) {
		hrtimer_cancel(&per_cpu(timers, cpu).hrtimer);
		firings += per_cpu(timers, cpu).firings;
	}
	cpus_read_unlock();
	return 0;
}

static const struct kernel_param_ops run_ops = { .set = run_for };
module_param_cb(run, &run_ops, NULL, 0200);

MODULE_DESCRIPTION("An empty timer on each CPU, for the benchmark");
MODULE_LICENSE("Dual BSD/GPL");
