/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The runner's side of source/repeats.h. */
#ifndef PROFCTL_D_RUN_REPEATING_H
#define PROFCTL_D_RUN_REPEATING_H

#include "d/run/state.h"

void repeating_init(struct runner *runner);

/* Fires the probe for a sample that may be remembered, and says whether it can be. */
void repeating_fire(struct runner *runner, const struct probe *probe, const struct event *event);

#endif
