/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* arg0 and on, and copyinstr(), as they were when a user's probe fired. */
#ifndef PROFCTL_D_RUN_HIT_ARGUMENTS_H
#define PROFCTL_D_RUN_HIT_ARGUMENTS_H

#include "d/run/evaluate.h"

/* One that could not be read is a fault. */
uint64_t hit_argument(struct runner *runner, const struct node *node, unsigned int index);

union value call_copyinstr(struct runner *runner, const struct node *call);

#endif
