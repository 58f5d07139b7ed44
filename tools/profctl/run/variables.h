/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The values of built-in variables. */
#ifndef PROFCTL_RUN_VARIABLES_H
#define PROFCTL_RUN_VARIABLES_H

#include "run/evaluate.h"

union value read_variable(struct runner *runner, const struct node *node);

#endif
