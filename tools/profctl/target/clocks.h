/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* This machine's clocks, and how they stand to the one that events carry. */
#ifndef PROFCTL_TARGET_CLOCKS_H
#define PROFCTL_TARGET_CLOCKS_H

#include <stdint.h>
#include <time.h>

struct clocks {
	int64_t namespace_offset; /* what our time namespace adds to the monotonic clock */
	int64_t wall_offset;
};

void clocks_init(struct clocks *clocks);

/* In nanoseconds. */
uint64_t clocks_read(clockid_t clock);

/* The present, on the clock of events. */
uint64_t clocks_now(const struct clocks *clocks);

/* From the clock of events to the wall clock. It moves only when the wall clock has jumped. */
int64_t clocks_wall_offset(struct clocks *clocks);

/* The kernel's HZ. */
uint32_t clocks_hz(void);

#endif
