/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* How a histogram divides the integers among its buckets. */
#ifndef PROFCTL_D_SCALE_H
#define PROFCTL_D_SCALE_H

#include <stddef.h>
#include <stdint.h>

#define MAX_LEVELS 65535
#define MAX_BUCKETS (MAX_LEVELS + 2)

/* Zero, and 63 powers of two on each side of it. */
#define POWERS_ZERO_BUCKET 63
#define POWERS_BUCKETS (2 * POWERS_ZERO_BUCKET + 1)

enum scale_kind {
	SCALE_POWERS,
	SCALE_LINEAR,
	SCALE_LOG_LINEAR,
};

/*
 * In a linear or log-linear scale, the first bucket takes every value below low, and the last takes
 * every value from high up.
 */
struct scale {
	enum scale_kind kind;
	size_t bucket_count;
	size_t increment_at; /* which argument of the call, if it has that many */
	int64_t low, high;
	int64_t step; /* if linear */
	int64_t factor, steps; /* if log-linear */
};

/* How many buckets lie from low up to high. */
uint64_t scale_levels(const struct scale *scale);

size_t scale_bucket(const struct scale *scale, int64_t value);

/* The value that is printed beside a bucket. For the bucket below low, that is low itself. */
int64_t scale_label(const struct scale *scale, size_t bucket);

#endif
