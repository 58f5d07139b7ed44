/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The rows of associative arrays and thread-local variables, within dynvarsize. Assigning zero
 * gives a row's share of the budget back, but leaves the row for a later sweep: a variable that
 * is set and cleared over and over then costs no allocation.
 */
#ifndef PROFCTL_D_RUN_DYNAMIC_H
#define PROFCTL_D_RUN_DYNAMIC_H

#include "d/run/state.h"

/*
 * Call before writing to a key, with its value if it has a row. Returns where to write, or NULL
 * if there is no need or, with a drop counted, no room.
 */
uint64_t *dynamic_prepare(struct runner *runner, const struct definition *variable,
			  const struct table_key *key, uint64_t *value, bool is_zero);

/* Frees what is no longer needed, if there is enough of it. Call between firings. */
void dynamic_tidy(struct runner *runner);

#endif
