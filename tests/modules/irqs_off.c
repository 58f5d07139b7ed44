// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Each write to the parameter "hold" keeps interrupts off for HOLD_MS. */
#include <linux/ktime.h>
#include <linux/module.h>

#define HOLD_MS 50

static noinline void wait_unseen(void)
{
	u64 end = ktime_get_ns() + HOLD_MS * NSEC_PER_MSEC;

	while (ktime_get_ns() < end)
		cpu_relax();
}

static int hold_interrupts_off(const char *text, const struct kernel_param *param)
{
	local_irq_disable();
	wait_unseen();
	local_irq_enable();
	return 0;
}

static const struct kernel_param_ops hold_ops = { .set = hold_interrupts_off };
module_param_cb(hold, &hold_ops, NULL, 0200);

MODULE_DESCRIPTION("Keeps interrupts off, for the test of late samples");
MODULE_LICENSE("Dual BSD/GPL");
