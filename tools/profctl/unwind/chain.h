/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Following the return addresses that the module found by frame pointers. */
#ifndef PROFCTL_UNWIND_CHAIN_H
#define PROFCTL_UNWIND_CHAIN_H

#include "unwind/cursor.h"

/* Carries on from the last frame, which is the cursor's and has this rule, and sets the end. */
void chain_splice(struct cursor *cursor, const struct rule *rule, const struct code_finder *code,
		  struct frames *out);

#endif
