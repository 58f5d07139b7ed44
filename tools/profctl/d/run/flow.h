/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The first columns of a record under flowindent. Each thread has a depth of its own. */
#ifndef PROFCTL_D_RUN_FLOW_H
#define PROFCTL_D_RUN_FLOW_H

#include <stdio.h>

#include "base/table.h"
#include "d/program.h"
#include "source/event.h"

struct flow {
	struct table depths; /* by tid; only those above 0 */
	bool has_moved; /* this firing has printed its arrow */
};

void flow_init(struct flow *flow);
void flow_deinit(struct flow *flow);

void flow_print_header(FILE *out);
void flow_print(struct flow *flow, FILE *out, const struct probe *probe, const struct event *event);

#endif
