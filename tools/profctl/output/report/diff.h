/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* How the functions' shares changed from one profile to another. */
#ifndef PROFCTL_OUTPUT_REPORT_DIFF_H
#define PROFCTL_OUTPUT_REPORT_DIFF_H

#include <stdio.h>

#include "profile/totals.h"

/* The order is ORDER_SELF or ORDER_TOTAL. Top is for each direction, and 0 for all. */
void diff_print(FILE *out, const struct profile *before, const struct profile *after,
		enum total_order order, size_t top);

#endif
