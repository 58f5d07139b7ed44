/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The runner's side of events/repeats.h. */
#ifndef PROFCTL_RUN_REPEATING_H
#define PROFCTL_RUN_REPEATING_H

#include "run/state.h"

void repeating_init(struct runner *runner);

/* Fires the probe for a sample that may be remembered, and says whether it can be. */
void repeating_fire(struct runner *runner, const struct probe *probe, const struct event *event);

#endif
