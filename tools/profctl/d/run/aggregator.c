// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "d/run/aggregator.h"

#include "d/builtin.h"
#include "d/builtin_aggregation.h"
#include "d/scale.h"

/* Where things are in a state. Sums take two words, and wrap rather than trap. */
enum {
	TOTAL = 0, /* all there is to count() and sum() */
	COUNT = 0,
	EXTREME = 1,
	SUM = 1,
	SQUARES = 3,
};

static unsigned __int128 load_wide(const uint64_t *words)
{
	return (unsigned __int128)words[1] << 64 | words[0];
}

static void add_wide(uint64_t *words, unsigned __int128 value)
{
	value += load_wide(words);
	words[0] = value;
	words[1] = value >> 64;
}

size_t aggregator_length(const struct aggregation *declared)
{
	static const size_t lengths[] = {
		[FUNCTION_COUNT] = TOTAL + 1, [FUNCTION_SUM] = TOTAL + 1,
		[FUNCTION_MIN] = EXTREME + 1, [FUNCTION_MAX] = EXTREME + 1,
		[FUNCTION_AVG] = SUM + 2,     [FUNCTION_STDDEV] = SQUARES + 2,
	};

	return declared->scale ? declared->scale->bucket_count : lengths[declared->function->id];
}

static void keep_extreme(int id, uint64_t *state, int64_t value)
{
	int64_t known = state[EXTREME];

	if (!state[COUNT] || (id == FUNCTION_MIN ? value < known : value > known))
		state[EXTREME] = value;
	state[COUNT] = 1;
}

static void add_moments(int id, uint64_t *state, uint64_t count, unsigned __int128 sum,
			unsigned __int128 squares)
{
	state[COUNT] += count;
	add_wide(state + SUM, sum);
	if (id == FUNCTION_STDDEV)
		add_wide(state + SQUARES, squares);
}

void aggregator_add(const struct aggregation *declared, uint64_t *state, int64_t value,
		    int64_t increment)
{
	int id = declared->function->id;

	if (id == FUNCTION_COUNT || id == FUNCTION_SUM)
		state[TOTAL] += id == FUNCTION_COUNT ? 1 : value;
	else if (declared->scale)
		state[scale_bucket(declared->scale, value)] += increment;
	else if (id == FUNCTION_MIN || id == FUNCTION_MAX)
		keep_extreme(id, state, value);
	else
		add_moments(id, state, 1, value, (__int128)value * value);
}

void aggregator_merge(const struct aggregation *declared, uint64_t *state, const uint64_t *other)
{
	int id = declared->function->id;

	if (id == FUNCTION_MIN || id == FUNCTION_MAX) {
		if (other[COUNT])
			keep_extreme(id, state, other[EXTREME]);
	} else if (id == FUNCTION_AVG || id == FUNCTION_STDDEV) {
		add_moments(id, state, other[COUNT], load_wide(other + SUM),
			    id == FUNCTION_STDDEV ? load_wide(other + SQUARES) : 0);
	} else {
		for (size_t i = 0; i < aggregator_length(declared); i++)
			state[i] += other[i];
	}
}

static int64_t mean(const uint64_t *state)
{
	return (__int128)load_wide(state + SUM) / state[COUNT];
}

static int64_t square_root(unsigned __int128 square)
{
	uint64_t root = 0;

	for (uint64_t bit = UINT64_C(1) << 62; bit; bit >>= 1)
		if ((unsigned __int128)(root | bit) * (root | bit) <= square)
			root |= bit;
	return root;
}

/* Both means are cut to integers first, as DTrace's are. */
static int64_t deviation(const uint64_t *state)
{
	__int128 average = mean(state);

	return square_root(load_wide(state + SQUARES) / state[COUNT] - average * average);
}

int64_t aggregator_result(const struct aggregation *declared, const uint64_t *state)
{
	switch (declared->function->id) {
	case FUNCTION_MIN:
	case FUNCTION_MAX:
		return state[EXTREME];
	case FUNCTION_AVG:
		return state[COUNT] ? mean(state) : 0;
	case FUNCTION_STDDEV:
		return state[COUNT] ? deviation(state) : 0;
	default:
		return state[TOTAL];
	}
}

/* The buckets beyond the bounds weigh one more or less than their labels say. */
static int64_t bucket_weight(const struct scale *scale, size_t bucket)
{
	bool is_below = scale->kind != SCALE_POWERS && bucket == 0;
	bool is_above = scale->kind == SCALE_LINEAR && bucket == scale->bucket_count - 1;

	return scale_label(scale, bucket) - is_below + is_above;
}

static struct rank histogram_rank(const struct scale *scale, const uint64_t *counts)
{
	unsigned __int128 weight = 0;

	for (size_t i = 0; i < scale->bucket_count; i++)
		if (counts[i])
			weight += (__int128)bucket_weight(scale, i) * (int64_t)counts[i];
	return (struct rank){ weight, counts[scale_bucket(scale, 0)] };
}

struct rank aggregator_rank(const struct aggregation *declared, const uint64_t *state)
{
	if (declared->scale)
		return histogram_rank(declared->scale, state);
	return (struct rank){ .weight = aggregator_result(declared, state) };
}
