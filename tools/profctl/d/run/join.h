/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The rows of some aggregations with like keys, side by side and in order. */
#ifndef PROFCTL_D_RUN_JOIN_H
#define PROFCTL_D_RUN_JOIN_H

#include "d/run/aggregator.h"
#include "d/run/state.h"

/* All zeros is by rising value, and then by key. A position that does not exist counts as 0. */
struct sorting {
	bool by_key, reversed;
	uint64_t first_key, first_value;
};

/* A key that at least one of the aggregations has. */
struct line {
	const struct table_row *row; /* from the first that has it */
	const struct aggregate *owner; /* of that row */
	struct rank rank; /* in the aggregation that is compared first */
};

struct join {
	struct aggregate *const *aggregates;
	size_t aggregate_count;
	struct line *lines;
	size_t line_count;
};

void join_init(struct join *join, struct runner *runner, struct aggregate *const *aggregates,
	       size_t count, struct sorting sorting);
void join_deinit(struct join *join);

/* The line's state in one aggregation: an empty one, if that lacks the key. */
const uint64_t *line_state(const struct line *line, const struct aggregate *aggregate);

#endif
