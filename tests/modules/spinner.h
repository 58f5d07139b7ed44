/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * A module that spins in the functions SPIN and SPIN_AT_INIT, which the including file names.
 * Writing to its parameter "spin" spins for that many milliseconds. Loading it with hold=1 spins
 * in its init text until 0 is written to "hold".
 */
#include <linux/jiffies.h>
#include <linux/module.h>
#include <linux/sched/signal.h>

static bool hold;
module_param(hold, bool, 0600);

static __always_inline void spin_briefly(void)
{
	unsigned int i;

	for (i = 0; i < 100000; i++)
		barrier();
	cond_resched();
}

static noinline int SPIN(const char *text, const struct kernel_param *param)
{
	unsigned long end;
	unsigned int ms;
	int err = kstrtouint(text, 10, &ms);

	if (err)
		return err;
	end = jiffies + msecs_to_jiffies(ms);
	while (time_before(jiffies, end))
		spin_briefly();
	return 0;
}

static const struct kernel_param_ops spin_ops = { .set = SPIN };
module_param_cb(spin, &spin_ops, NULL, 0200);

static int __init SPIN_AT_INIT(void)
{
	while (READ_ONCE(hold) && !fatal_signal_pending(current))
		spin_briefly();
	return 0;
}

static void __exit spinner_exit(void)
{
}

/* The extra step expands the name before module_init() quotes it. */
#define spinner_init(function) module_init(function)
spinner_init(SPIN_AT_INIT);
module_exit(spinner_exit);

MODULE_DESCRIPTION("Spins in a known function, for the tests of kernel names");
MODULE_LICENSE("Dual BSD/GPL");
