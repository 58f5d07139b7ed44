/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The rows of profctl top. They refer to things by name, since each window is another profile. */
#ifndef PROFCTL_OUTPUT_TOP_ROWS_H
#define PROFCTL_OUTPUT_TOP_ROWS_H

#include "profile/totals.h"

enum top_grouping {
	TOP_FUNCTIONS,
	TOP_MODULES,
	TOP_PROCESSES,
};

/* Its texts are safe to show. */
struct top_label {
	enum top_grouping grouping;
	char *name;
	char *owner; /* a function's module, a process's pid, or empty */
};

struct top_row {
	struct top_label label;
	enum code_kind kind;
	struct tally self, total;
};

struct top_rows {
	struct top_row *items;
	size_t count;
};

/* What has been drilled into: perhaps a process or a module, then a function and its callers. */
struct top_trail {
	struct top_label *steps;
	size_t count, capacity;
};

void top_label_init(struct top_label *label, const struct top_label *original);
void top_label_deinit(struct top_label *label);
bool top_label_equal(const struct top_label *a, const struct top_label *b);

/*
 * With a trail, the grouping must be by function. If it ends in functions, the rows are the callers
 * of that chain, and a row's own time is that in which the first of the chain was running.
 */
void top_rows_init(struct top_rows *rows, const struct profile *profile, enum top_grouping grouping,
		   const struct top_trail *trail);
void top_rows_deinit(struct top_rows *rows);

#endif
