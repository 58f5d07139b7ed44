/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The values of built-in variables. */
#ifndef PROFCTL_D_RUN_VARIABLES_H
#define PROFCTL_D_RUN_VARIABLES_H

#include "d/run/evaluate.h"

union value read_variable(struct runner *runner, const struct node *node);

#endif
