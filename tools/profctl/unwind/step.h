/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Moving a cursor to its caller's frame. A step that fails leaves the frame pointer as it was.
 * The stack must climb, which ends any cycle.
 */
#ifndef PROFCTL_UNWIND_STEP_H
#define PROFCTL_UNWIND_STEP_H

#include "unwind/cursor.h"

/* By any rule but RULE_OUTERMOST. */
bool step(struct cursor *cursor, const struct rule *rule);

#endif
