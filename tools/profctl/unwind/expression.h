/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The DWARF expressions of CFI. Branches may only go forwards, so they always end. */
#ifndef PROFCTL_UNWIND_EXPRESSION_H
#define PROFCTL_UNWIND_EXPRESSION_H

#include "unwind/cursor.h"

/* The cursor must be settled. False for an unknown register or operation, or a missing word. */
bool expression_evaluate(const struct expression *expression, struct cursor *cursor, uint64_t cfa,
			 uint64_t *result);

/* Whether a register's expression gives its value, and not the address where it is stored. */
bool expression_is_value(const struct expression *expression);

#endif
