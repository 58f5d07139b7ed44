/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The lines of profctl top, as UTF-8 that is safe to show. The caller frees each. */
#ifndef PROFCTL_OUTPUT_TOP_TEXT_H
#define PROFCTL_OUTPUT_TOP_TEXT_H

#include <stdio.h>

#include "output/top/view.h"

extern const char top_keys_help[];

/* What all rows in sight have in common. */
struct top_columns {
	struct tally whole;
	size_t owner_width; /* 0 for no such column */
	enum top_grouping grouping;
};

/* These need a view that has a window. */
char *top_text_summary(const struct top_view *view);
char *top_text_subject(const struct top_view *view);
struct top_columns top_text_columns(const struct top_view *view, size_t most_owner_width);

char *top_text_heading(const struct top_columns *columns);
char *top_text_row(const struct top_columns *columns, const struct top_row *row);

/* All of the above, for the rows in sight, and an empty line. */
void top_text_print(FILE *out, const struct top_view *view);

#endif
