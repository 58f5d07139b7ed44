// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "d/scale.h"

#include <sys/param.h>

/* One order of magnitude of a log-linear scale. */
struct magnitude {
	int64_t start, end, step;
	size_t first_bucket;
};

/*
 * The step is the magnitude's end divided by the number of steps. The lowest of those steps lie
 * below its start, where the earlier magnitudes cover them.
 */
static struct magnitude magnitude_at(const struct scale *scale, int64_t start, size_t first_bucket)
{
	int64_t end = start * scale->factor;

	return (struct magnitude){ start, end, MAX(end / scale->steps, 1), first_bucket };
}

static size_t bucket_after(struct magnitude magnitude)
{
	return magnitude.first_bucket + (magnitude.end - magnitude.start) / magnitude.step;
}

static size_t log_linear_bucket(const struct scale *scale, int64_t value)
{
	struct magnitude at = magnitude_at(scale, scale->low, 1);

	while (value >= at.end)
		at = magnitude_at(scale, at.end, bucket_after(at));
	return at.first_bucket + (value - at.start) / at.step;
}

static int64_t log_linear_label(const struct scale *scale, size_t bucket)
{
	struct magnitude at = magnitude_at(scale, scale->low, 1);

	while (bucket >= bucket_after(at))
		at = magnitude_at(scale, at.end, bucket_after(at));
	return at.start + (int64_t)(bucket - at.first_bucket) * at.step;
}

static size_t power_bucket(int64_t value)
{
	uint64_t size = value < 0 ? -(uint64_t)value : (uint64_t)value;
	size_t bits = size ? MIN(64 - __builtin_clzll(size), POWERS_ZERO_BUCKET) : 0;

	return value < 0 ? POWERS_ZERO_BUCKET - bits : POWERS_ZERO_BUCKET + bits;
}

static int64_t power_label(size_t bucket)
{
	if (bucket < POWERS_ZERO_BUCKET)
		return -(INT64_C(1) << (POWERS_ZERO_BUCKET - bucket - 1));
	return bucket > POWERS_ZERO_BUCKET ? INT64_C(1) << (bucket - POWERS_ZERO_BUCKET - 1) : 0;
}

uint64_t scale_levels(const struct scale *scale)
{
	if (scale->kind == SCALE_LINEAR)
		return (scale->high - scale->low) / scale->step;
	return log_linear_bucket(scale, scale->high - 1);
}

size_t scale_bucket(const struct scale *scale, int64_t value)
{
	if (scale->kind == SCALE_POWERS)
		return power_bucket(value);
	if (value < scale->low)
		return 0;
	if (value >= scale->high)
		return scale->bucket_count - 1;
	if (scale->kind == SCALE_LINEAR)
		return 1 + (value - scale->low) / scale->step;
	return log_linear_bucket(scale, value);
}

int64_t scale_label(const struct scale *scale, size_t bucket)
{
	if (scale->kind == SCALE_POWERS)
		return power_label(bucket);
	if (bucket == 0)
		return scale->low;
	if (bucket == scale->bucket_count - 1)
		return scale->high;
	if (scale->kind == SCALE_LINEAR)
		return scale->low + (int64_t)(bucket - 1) * scale->step;
	return log_linear_label(scale, bucket);
}
