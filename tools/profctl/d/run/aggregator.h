/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The aggregating functions. A row's state is a run of words, and all zeros is an empty one. */
#ifndef PROFCTL_D_RUN_AGGREGATOR_H
#define PROFCTL_D_RUN_AGGREGATOR_H

#include "d/program.h"

/* What rows are sorted by. */
struct rank {
	__int128 weight;
	int64_t zeros; /* a histogram's count at zero, which adds nothing to its weight */
};

size_t aggregator_length(const struct aggregation *declared);

/* Only histograms heed the increment. Their state is a count for each bucket. */
void aggregator_add(const struct aggregation *declared, uint64_t *state, int64_t value,
		    int64_t increment);
void aggregator_merge(const struct aggregation *declared, uint64_t *state, const uint64_t *other);

/* Not for histograms. */
int64_t aggregator_result(const struct aggregation *declared, const uint64_t *state);

struct rank aggregator_rank(const struct aggregation *declared, const uint64_t *state);

#endif
