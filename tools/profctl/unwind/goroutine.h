/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Go runs C, and parts of its runtime, on the thread's own stack, and a callback from C on the
 * goroutine's again. The frame of a function that switches lies on the stack that it came from.
 */
#ifndef PROFCTL_UNWIND_GOROUTINE_H
#define PROFCTL_UNWIND_GOROUTINE_H

#include "unwind/cursor.h"

/*
 * For a rule that rule_switches_in_go(): moves sp back to where the rule applies. If that cannot be
 * found, it returns false, and changes the rule to one that may pass over a caller or ends the
 * walk. It looks up other rules, so this one must be a copy.
 */
bool goroutine_switch(struct cursor *cursor, struct rule *rule, const struct code_region *region);

#endif
