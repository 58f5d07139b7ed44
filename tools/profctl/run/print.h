/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* DTrace's text layouts, shared by the print_*.c files. Addresses get their names only here. */
#ifndef PROFCTL_RUN_PRINT_H
#define PROFCTL_RUN_PRINT_H

#include "lang/format.h"
#include "run/tuple.h"

/* What a format's conversions take: a tuple, typed by one of nodes and types. */
struct format_arguments {
	const uint64_t *words;
	struct node *const *nodes;
	const struct type *types;
	int64_t value; /* for %@ */
};

void print_formatted(const struct runner *runner, FILE *out, const struct format *format,
		     struct format_arguments arguments);

/* A value as it appears with no format. */
void print_item(const struct runner *runner, FILE *out, struct item item);

/* A value as trace() shows it. */
void print_traced(const struct runner *runner, FILE *out, struct item item);

/* At most precision bytes, unless it is negative, padded to a width as printf() would. */
void print_string(FILE *out, struct item item, int width, int precision);

void print_symbol(const struct runner *runner, FILE *out, struct item item, int width);

/* The format may be NULL. */
void print_aggregate(struct runner *runner, FILE *out, struct aggregate *aggregate,
		     const struct format *format);

#endif
