/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * When a probe is due. The deadline of period k, counting from 1, is a pure function of k, so
 * deadlines cannot drift and every CPU agrees on them.
 *
 * Fixed periods mislead. Our interrupt also runs every timer whose slack has begun, so sleepers
 * start their work just after a sample, and can end it before the next. DTP_PROBE_RANDOM makes a
 * sample about as likely just after another as at any time: the periods of a block share the
 * block's time, and their deadlines are scattered over all of it.
 */
#ifndef DTP_PROVIDERS_SCHEDULE_H
#define DTP_PROVIDERS_SCHEDULE_H

#include <linux/bitops.h>
#include <linux/dtrace_profile.h>
#include <linux/math64.h>
#include <linux/time64.h>

struct dtp_schedule {
	u64 start;
	u64 interval;
	u64 seed;
	u32 flags; /* DTP_PROBE_JITTER, DTP_PROBE_RANDOM or neither */
};

/* The first period that has been neither fired nor counted as lost. */
struct dtp_cursor {
	u64 period;
	u64 deadline;
};

/* A run of count periods whose deadlines are scattered together. So many periods come earlier. */
struct dtp_block {
	u64 earlier;
	u32 count;
};

/* SplitMix64's mixing steps: consecutive inputs give unrelated outputs. */
static inline u64 dtp_schedule_noise(u64 seed, u64 number)
{
	u64 bits = seed + number * 0x9e3779b97f4a7c15ULL;

	bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9ULL;
	bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebULL;
	return bits ^ (bits >> 31);
}

/* Blocks divide a second evenly, so that a count by the second has no sampling error. */
static inline struct dtp_block dtp_block_of(const struct dtp_schedule *schedule, u64 period)
{
	u32 periods = DIV64_U64_ROUND_CLOSEST(NSEC_PER_SEC, schedule->interval) ?: 1;
	u32 blocks = DIV_ROUND_UP(periods, DTP_RANDOM_BLOCK);
	u64 number = div_u64(period * blocks - 1, periods);
	u64 earlier = div_u64(number * periods, blocks);

	return (struct dtp_block){ earlier, div_u64((number + 1) * periods, blocks) - earlier };
}

/*
 * The time from the start to a period's random deadline. The block's deadlines are uniform over its
 * span, and the period needs the one of its rank. To find it without sorting them all, draw a bit
 * for each that says which half of the span it is in, go on with the half that has that rank, and
 * repeat.
 */
static inline u64 dtp_scattered_offset(const struct dtp_schedule *schedule, u64 period)
{
	struct dtp_block block = dtp_block_of(schedule, period);
	u64 from = block.earlier * schedule->interval, span = block.count * schedule->interval;
	u64 bits = dtp_schedule_noise(schedule->seed, block.earlier);
	u32 count = block.count, rank = period - block.earlier - 1;

	BUILD_BUG_ON(DTP_RANDOM_BLOCK > BITS_PER_TYPE(bits));
	while (count > 1 && span) {
		u32 early = hweight64(bits >> (64 - count));
		bool is_late = rank >= early;

		span /= 2;
		if (is_late) {
			from += span;
			rank -= early;
		}
		count = is_late ? count - early : early;
		bits = dtp_schedule_noise(bits, is_late);
	}
	return from + mul_u64_u32_shr(span, bits, 32);
}

static inline void dtp_cursor_seek(struct dtp_cursor *cursor, const struct dtp_schedule *schedule,
				   u64 period)
{
	u64 offset = period * schedule->interval;

	if (schedule->flags & DTP_PROBE_RANDOM)
		offset = dtp_scattered_offset(schedule, period);
	else if (schedule->flags & DTP_PROBE_JITTER)
		offset += mul_u64_u32_shr(schedule->interval,
					  dtp_schedule_noise(schedule->seed, period), 32);
	cursor->period = period;
	cursor->deadline = schedule->start + offset;
}

/*
 * Passes every period that has begun by now, and returns how many that was. A scattered period
 * begins at its deadline, which takes a search of one block at most.
 */
static inline u64 dtp_cursor_skip(struct dtp_cursor *cursor, const struct dtp_schedule *schedule,
				  u64 now)
{
	u64 next = div64_u64(now - schedule->start, schedule->interval) + 1, from = cursor->period;
	bool scattered = schedule->flags & DTP_PROBE_RANDOM;

	if (scattered)
		next = dtp_block_of(schedule, next).earlier + 1;
	if (next > from)
		dtp_cursor_seek(cursor, schedule, next);
	while (scattered && cursor->deadline <= now)
		dtp_cursor_seek(cursor, schedule, cursor->period + 1);
	return cursor->period - from;
}

/*
 * Moves on from the period that has just fired to a deadline after now. Returns those missed.
 * Scattered deadlines can be close together, so those less than an interval old stay due.
 */
static inline u64 dtp_cursor_advance(struct dtp_cursor *cursor, const struct dtp_schedule *schedule,
				     u64 now)
{
	u64 next = cursor->period + 1;

	dtp_cursor_seek(cursor, schedule, next);
	if (likely(cursor->deadline > now))
		return 0;
	if (schedule->flags & DTP_PROBE_RANDOM)
		return now - cursor->deadline < schedule->interval ?
			       0 :
			       dtp_cursor_skip(cursor, schedule, now - schedule->interval);

	/* Under jitter, the period that now falls in may still have its deadline ahead. */
	dtp_cursor_seek(cursor, schedule, div64_u64(now - schedule->start, schedule->interval));
	if (cursor->deadline <= now)
		dtp_cursor_seek(cursor, schedule, cursor->period + 1);
	return cursor->period - next;
}

#endif
