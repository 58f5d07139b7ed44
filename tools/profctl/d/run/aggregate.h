/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Aggregations at run time: their rows, and the memory that those take. */
#ifndef PROFCTL_D_RUN_AGGREGATE_H
#define PROFCTL_D_RUN_AGGREGATE_H

#include "d/run/state.h"

void aggregate_init(struct aggregate *aggregate, const struct aggregation *declared);
void aggregate_deinit(struct aggregate *aggregate);

/* Runs a NODE_AGGREGATE. It allocates only for a key that is new. */
void aggregate_update(struct runner *runner, const struct node *node);

/* Empties every row, and keeps its key. */
void aggregate_clear(struct aggregate *aggregate);

void aggregate_remove(struct runner *runner, struct aggregate *aggregate,
		      const struct table_row *row);

/* Names can come after their samples, and show that several rows are one. This merges those. */
void aggregate_regroup(struct runner *runner, struct aggregate *aggregate);

/* A value as normalize() would have it shown. */
int64_t aggregate_normalized(const struct aggregate *aggregate, int64_t value);

#endif
