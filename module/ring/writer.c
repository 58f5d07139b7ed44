// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "ring/writer.h"

DEFINE_PER_CPU(unsigned long, dtp_write_state);

bool dtp_write_notice(struct dtp_stream *stream, struct dtp_record *record,
		      enum dtp_record_type type, u16 size, u32 probe)
{
	struct dtp_ring *ring;
	unsigned long flags;
	void *room;

	local_irq_save(flags);
	dtp_record_init(record, type, size, probe, dtp_write_begin());
	ring = dtp_write_ring(stream);
	room = ring ? dtp_ring_reserve(ring, size, DTP_ROOM_NOTICE) : NULL;
	if (room) {
		memcpy(room, record, size);
		dtp_write_commit(stream, ring, size, true);
	}
	dtp_write_end();
	local_irq_restore(flags);
	return room;
}

u64 dtp_watermark(void)
{
	u64 now = ktime_get_ns();
	unsigned int cpu;

	/* A writer that we don't see will read a later time; pairs with dtp_write_begin(). */
	smp_mb();
	for_each_possible_cpu(cpu) {
		unsigned long *state = per_cpu_ptr(&dtp_write_state, cpu);
		unsigned long seen = smp_load_acquire(state); /* Pairs with dtp_write_end(). */

		/* Wait for the outermost write to end. A nested one changes only the depth. */
		if (seen & DTP_WRITE_DEPTH_MASK)
			smp_cond_load_acquire(state, (VAL ^ seen) & ~DTP_WRITE_DEPTH_MASK);
	}
	return now;
}
