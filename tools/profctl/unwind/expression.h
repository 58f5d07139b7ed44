/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Works out a location of the CFI, which may take running a DWARF expression. */
#ifndef PROFCTL_UNWIND_EXPRESSION_H
#define PROFCTL_UNWIND_EXPRESSION_H

#include "unwind/cursor.h"

/*
 * The cursor must be settled. cfa is NULL when the location is that of the CFA itself. False for an
 * unknown register or operation, or a word that was not copied.
 */
bool location_evaluate(const struct location *where, struct cursor *cursor, const uint64_t *cfa,
		       uint64_t *value);

#endif
