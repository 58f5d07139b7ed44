/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Totals as tables of text. */
#ifndef PROFCTL_OUTPUT_REPORT_REPORT_H
#define PROFCTL_OUTPUT_REPORT_REPORT_H

#include <stdio.h>

#include "profile/totals.h"

struct report_layout {
	const char *heading; /* of the names */
	enum total_order order;
	size_t top; /* 0 for all */
	bool is_flat; /* self and total are the same thing, as for a CPU */
	bool is_uncut; /* names may take several lines of a terminal */
	const struct tally
		*whole; /* if the totals are a part of this: shown in place of coverage */
};

void report_print_table(FILE *out, const struct totals *totals, const struct report_layout *layout);

/* As wide as the widest module of these rows, within reason; 0 if they have none. */
size_t report_module_width(const struct total **rows, size_t count);

/* MODULE`NAME, escaped. */
void report_print_function(FILE *out, const struct total *function);

enum report_side {
	REPORT_CALLERS = 1,
	REPORT_CALLEES = -1,
};

/* The functions next to one in the stacks. Under recursion a sample can count for several. */
void report_print_neighbours(FILE *out, const struct profile *profile,
			     const struct totals *functions, uint32_t row, enum report_side side,
			     const struct report_layout *layout);

/* Each state that has any time, as in "3% running, 97% lock". */
void report_print_states(FILE *out, const struct profile *profile);

/* The duration and the rate. */
void report_print_run(FILE *out, const struct profile *profile);

/* When the selected time begins, and of how many files it is. The footer starts with this. */
void report_print_start(FILE *out, const struct profile *profile);

/* How many samples there are, and all that was lost or is doubtful. */
void report_print_footer(FILE *out, const struct profile *profile);

/* The table of functions, and the footer. A top of 0 means all. */
void report_print_hottest(FILE *out, const struct profile *profile, size_t top);

struct diff_layout {
	enum total_order order; /* ORDER_SELF or ORDER_TOTAL */
	size_t top; /* for each direction; 0 for all */
	bool of_shares, shows_noise;
};

/* How the functions' time, or their shares of it, changed from one profile to another. */
void diff_print(FILE *out, const struct profile *before, const struct profile *after,
		const struct diff_layout *layout);

#endif
