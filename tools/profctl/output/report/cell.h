/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Other people's text in the columns of a table. */
#ifndef PROFCTL_OUTPUT_REPORT_CELL_H
#define PROFCTL_OUTPUT_REPORT_CELL_H

#include <stdio.h>

/* The columns that the text takes once it is escaped. */
size_t cell_width(const char *text);

/* Escaped and padded to the width. What is too wide loses its middle. */
void cell_print(FILE *out, const char *text, size_t width);

/* What a line may take: all of a terminal, or COLUMNS; SIZE_MAX in a file or pipe. */
size_t cell_line_width(FILE *out);

/* Ends a line of which used columns are taken. */
void cell_print_last(FILE *out, const char *text, size_t used, size_t line_width);

#endif
