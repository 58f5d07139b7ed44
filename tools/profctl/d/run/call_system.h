/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The action system(). */
#ifndef PROFCTL_D_RUN_CALL_SYSTEM_H
#define PROFCTL_D_RUN_CALL_SYSTEM_H

#include "d/run/evaluate.h"

union value call_system(struct runner *runner, const struct node *call);

#endif
