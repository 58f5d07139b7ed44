// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "watermark.h"

DEFINE_PER_CPU(unsigned long, dtp_write_sequence);

u64 dtp_watermark(void)
{
	u64 now = ktime_get_ns();
	unsigned int cpu;

	/* A writer that we don't see will read a later time; pairs with dtp_write_begin(). */
	smp_mb();
	for_each_possible_cpu(cpu) {
		unsigned long *sequence = per_cpu_ptr(&dtp_write_sequence, cpu);
		unsigned long seen = smp_load_acquire(sequence); /* Pairs with dtp_write_end(). */

		if (seen & 1)
			smp_cond_load_acquire(sequence, VAL != seen);
	}
	return now;
}
