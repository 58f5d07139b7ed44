// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "sample.h"

#include <asm/irq_regs.h>

#include "throttle.h"
#include "watermark.h"

/* The last part of a ring holds a stripped record for every tick probe that it may serve. */
static_assert(DTP_STRIPPED_SIZE <= DTP_RING_BYTES_PER_TICK / DTP_ROOM_PARTS);

/* Shared by all consumers, since it guards the machine. */
static DEFINE_PER_CPU(struct dtp_throttle, throttles);

struct firing {
	const struct dtp_probe *probe;
	struct dtp_probe_cpu *cpu;
	struct dtp_ring *ring;
	struct pt_regs *regs;
	enum dtp_context context;
	u64 now, deadline;
};

static u64 losses(const struct dtp_counts *counts)
{
	return counts->dropped + counts->missed + counts->throttled;
}

static void write_loss(const struct firing *firing, struct dtp_loss *loss)
{
	struct dtp_probe_cpu *cpu = firing->cpu;

	dtp_record_init(&loss->record, DTP_RECORD_LOSS, sizeof(*loss), firing->probe->id,
			firing->now);
	loss->dropped = cpu->counts.dropped - cpu->dropped_told;
	loss->missed = cpu->counts.missed - cpu->missed_told;
	loss->throttled = cpu->counts.throttled - cpu->throttled_told;
	cpu->dropped_told = cpu->counts.dropped;
	cpu->missed_told = cpu->counts.missed;
	cpu->throttled_told = cpu->counts.throttled;
	cpu->losses_told = losses(&cpu->counts);
}

static u32 write_sample(const struct firing *firing, struct dtp_sample *sample, bool stripped)
{
	const struct dtp_probe *probe = firing->probe;

	dtp_record_init(&sample->record, DTP_RECORD_SAMPLE, sizeof(*sample), probe->id,
			firing->now);
	sample->lateness_ns = firing->now - firing->deadline;
	sample->interval_ns = probe->schedule.interval;
	sample->context = firing->context;
	dtp_capture(&probe->capture, sample, firing->regs, stripped);

	firing->cpu->counts.delivered++;
	if (sample->flags & DTP_SAMPLE_STRIPPED)
		firing->cpu->counts.stripped++;
	return sample->record.size;
}

/* A loss record shares its sample's reservation, so it is never lost by itself. */
static bool deliver(const struct firing *firing, enum dtp_room room)
{
	const struct dtp_probe *probe = firing->probe;
	bool stripped = room != DTP_ROOM_SAMPLE;
	bool lost = losses(&firing->cpu->counts) != firing->cpu->losses_told;
	u32 size = lost && room != DTP_ROOM_LAST ? sizeof(struct dtp_loss) : 0;
	u32 most = stripped ? DTP_STRIPPED_SIZE : probe->capture.max_size;
	void *start = firing->ring ? dtp_ring_reserve(firing->ring, size + most, room) : NULL;

	if (!start)
		return false;
	if (size)
		write_loss(firing, start);
	size += write_sample(firing, start + size, stripped);
	dtp_stream_commit(probe->stream, firing->ring, size, probe->kind == DTP_TICK);
	return true;
}

/*
 * A tick may be what ends the run, so it gives up its stacks rather than be lost. Even when a
 * faster tick has filled the room that ticks share, each probe still gets one record through.
 */
static bool deliver_stripped_tick(const struct firing *firing)
{
	if (firing->probe->kind != DTP_TICK || !firing->ring)
		return false;
	if (deliver(firing, DTP_ROOM_TICK))
		return true;
	if (dtp_ring_tail(firing->ring) < firing->cpu->last_room_end ||
	    !deliver(firing, DTP_ROOM_LAST))
		return false;
	firing->cpu->last_room_end = dtp_ring_head(firing->ring);
	return true;
}

/* Large records can be refused before the ring has reached the reader's threshold. */
static void drop(const struct firing *firing)
{
	firing->cpu->counts.dropped++;
	if (firing->ring)
		dtp_stream_wake(firing->probe->stream, firing->ring);
}

static void take(struct firing *firing)
{
	struct dtp_throttle *throttle = this_cpu_ptr(&throttles);

	firing->ring = dtp_stream_ring(firing->probe->stream, smp_processor_id());
	if (unlikely(dtp_throttle_active(throttle, firing->now))) {
		if (!deliver_stripped_tick(firing))
			firing->cpu->counts.throttled++;
		return;
	}
	if (!deliver(firing, DTP_ROOM_SAMPLE) && !deliver_stripped_tick(firing))
		drop(firing);
	dtp_throttle_charge(throttle, firing->now, ktime_get_ns());
}

void dtp_sample_charge(u64 start, u64 end)
{
	local_irq_disable();
	dtp_throttle_charge_up_to(this_cpu_ptr(&throttles), start, end, 100 * NSEC_PER_MSEC);
	local_irq_enable();
}

void dtp_sample(struct dtp_timer *timer)
{
	const struct dtp_probe *probe = timer->probe;
	struct firing firing = {
		.probe = probe,
		.cpu = this_cpu_ptr(probe->per_cpu),
		.regs = get_irq_regs(),
		.deadline = timer->cursor.deadline,
		.now = dtp_write_begin(),
	};

	firing.cpu->counts.missed +=
		dtp_cursor_advance(&timer->cursor, &probe->schedule, firing.now);
	hrtimer_set_expires(&timer->hrtimer, timer->cursor.deadline);

	firing.context = dtp_task_context(firing.regs);
	if (dtp_filter_matches(&probe->filter, firing.context, probe->capture.ns))
		take(&firing);
	else
		firing.cpu->counts.filtered++;
	dtp_write_end();
}
