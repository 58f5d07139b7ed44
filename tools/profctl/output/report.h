/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Totals as tables of text. */
#ifndef PROFCTL_OUTPUT_REPORT_H
#define PROFCTL_OUTPUT_REPORT_H

#include <stdio.h>

#include "profile/totals.h"

#define MAX_MODULE_WIDTH 24

struct report_layout {
	const char *heading; /* of the names */
	enum total_order order;
	size_t top; /* 0 for all */
	bool is_flat; /* self and total are the same thing, as for a CPU */
};

void report_print_table(FILE *out, const struct totals *totals, const struct report_layout *layout);

/* How many samples there are, and all that was lost or is doubtful. */
void report_print_footer(FILE *out, const struct profile *profile);

/* The table of functions, and the footer. A top of 0 means all. */
void report_print_hottest(FILE *out, const struct profile *profile, size_t top);

#endif
