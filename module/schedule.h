/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * When a probe is due. Period k, counting from 1, fires at start + k * interval, plus an offset
 * within the interval under jitter. That is a pure function of k, so deadlines cannot drift and
 * every CPU agrees on them.
 */
#ifndef DTP_SCHEDULE_H
#define DTP_SCHEDULE_H

#include <linux/math64.h>
#include <linux/types.h>

struct dtp_schedule {
	u64 start;
	u64 interval;
	u64 jitter_seed; /* 0 for no jitter */
};

/* The first period that has been neither fired nor counted as lost. */
struct dtp_cursor {
	u64 period;
	u64 deadline;
};

/* SplitMix64's mixing steps: consecutive inputs give unrelated outputs. */
static inline u32 dtp_schedule_noise(u64 seed, u64 period)
{
	u64 bits = seed + period * 0x9e3779b97f4a7c15ULL;

	bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9ULL;
	bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebULL;
	return bits >> 32;
}

static inline void dtp_cursor_seek(struct dtp_cursor *cursor, const struct dtp_schedule *schedule,
				   u64 period)
{
	u64 deadline = schedule->start + period * schedule->interval;

	if (schedule->jitter_seed)
		deadline += mul_u64_u32_shr(schedule->interval,
					    dtp_schedule_noise(schedule->jitter_seed, period), 32);
	cursor->period = period;
	cursor->deadline = deadline;
}

/* Passes every period that has begun by now, and returns how many that was. */
static inline u64 dtp_cursor_skip(struct dtp_cursor *cursor, const struct dtp_schedule *schedule,
				  u64 now)
{
	u64 begun = div64_u64(now - schedule->start, schedule->interval);
	u64 from = cursor->period;

	if (begun < from)
		return 0;
	dtp_cursor_seek(cursor, schedule, begun + 1);
	return cursor->period - from;
}

/* Moves on from the period that has just fired to a deadline after now. Returns those missed. */
static inline u64 dtp_cursor_advance(struct dtp_cursor *cursor, const struct dtp_schedule *schedule,
				     u64 now)
{
	u64 next = cursor->period + 1;

	dtp_cursor_seek(cursor, schedule, next);
	if (likely(cursor->deadline > now))
		return 0;

	/* Under jitter, the period that now falls in may still have its deadline ahead. */
	dtp_cursor_seek(cursor, schedule, div64_u64(now - schedule->start, schedule->interval));
	if (cursor->deadline <= now)
		dtp_cursor_seek(cursor, schedule, cursor->period + 1);
	return cursor->period - next;
}

#endif
