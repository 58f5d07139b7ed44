/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Calls of actions, and of functions that give a value. */
#ifndef PROFCTL_RUN_CALL_H
#define PROFCTL_RUN_CALL_H

#include "run/evaluate.h"

union value call_function(struct runner *runner, const struct node *call);

#endif
