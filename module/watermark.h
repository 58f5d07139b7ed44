/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * An empty ring may hide a record that has its time but is not yet committed. So writers take
 * the time and commit between dtp_write_begin() and dtp_write_end(), with interrupts off, and a
 * reader waits out whoever is in between. That needs no IPI, and so wakes no idle CPU.
 */
#ifndef DTP_WATERMARK_H
#define DTP_WATERMARK_H

#include <linux/ktime.h>
#include <linux/lockdep.h>
#include <linux/percpu.h>

#include "compat/arch.h"

/* Odd while this CPU is writing. */
DECLARE_PER_CPU(unsigned long, dtp_write_sequence);

/* Returns the time for the records about to be written. */
static inline u64 dtp_write_begin(void)
{
	lockdep_assert_irqs_disabled();
	__this_cpu_inc(dtp_write_sequence);
	dtp_arch_clock_barrier(); /* Be seen writing first; pairs with dtp_watermark(). */
	return ktime_get_ns();
}

static inline void dtp_write_end(void)
{
	unsigned long *sequence = this_cpu_ptr(&dtp_write_sequence);

	smp_store_release(sequence, *sequence + 1); /* Pairs with dtp_watermark(). */
}

/* Returns a time such that every older record is committed. */
u64 dtp_watermark(void);

#endif
