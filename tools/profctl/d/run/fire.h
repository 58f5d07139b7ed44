/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* One firing of a probe: its clauses, their faults, and the lines that they record. */
#ifndef PROFCTL_D_RUN_FIRE_H
#define PROFCTL_D_RUN_FIRE_H

#include "d/run/state.h"

void fire(struct runner *runner, const struct probe *probe, const struct event *event);

/* Call straight after writing, while errno still says why it failed. */
void note_write_error(struct runner *runner);

#endif
