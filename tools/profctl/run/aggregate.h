/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Aggregations at run time: updating their rows, and putting them in order. */
#ifndef PROFCTL_RUN_AGGREGATE_H
#define PROFCTL_RUN_AGGREGATE_H

#include "run/state.h"

void aggregate_init(struct aggregate *aggregate, const struct aggregation *declared);
void aggregate_deinit(struct aggregate *aggregate);

/* Runs a NODE_AGGREGATE. It allocates only for a key that is new. */
void aggregate_update(struct runner *runner, const struct node *node);

/* The number that a row is printed as and sorted by. */
int64_t aggregate_result(const struct aggregate *aggregate, const struct table_row *row);

/* Returns all of the rows, by rising result and then by key. The caller frees the array. */
struct table_row **aggregate_sorted(struct runner *runner, struct aggregate *aggregate);

#endif
