// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "output/report/diff.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/memory.h"
#include "output/report/cell.h"
#include "output/report/report.h"

/* In points: what is less would be printed as no change. */
#define LEAST_CHANGE 0.005

enum {
	BEFORE,
	AFTER,
	SIDES
};

struct change {
	const struct total *function;
	uint64_t samples[SIDES];
	double shares[SIDES];
};

struct comparison {
	struct change *changes;
	size_t count, module_width, line_width;
};

static double growth(const struct change *change)
{
	return change->shares[AFTER] - change->shares[BEFORE];
}

/* The sign is that of the direction to list first. */
static int compare(const void *left, const void *right, void *context)
{
	const struct change *a = left, *b = right;
	double lead = (growth(a) - growth(b)) * *(int *)context;

	if (lead != 0)
		return lead > 0 ? -1 : 1;
	return strcmp(a->function->name, b->function->name) ?:
		       strcmp(a->function->module, b->function->module);
}

static void note(struct change *change, int side, const struct totals *totals, size_t row,
		 enum total_order order)
{
	const struct total *function = &totals->rows[row];
	struct tally tally = order == ORDER_TOTAL ? function->total : function->self;

	change->function = function;
	change->samples[side] = tally.samples;
	change->shares[side] = tally_percent(tally, totals->all);
}

/* The first totals get a row for each of the second's, so their positions serve for both. */
static void match(struct comparison *comparison, struct totals totals[SIDES],
		  enum total_order order)
{
	comparison->changes =
		xcalloc(totals[BEFORE].count + totals[AFTER].count + 1, sizeof(struct change));
	for (size_t i = 0; i < totals[AFTER].count; i++) {
		const struct total *row = &totals[AFTER].rows[i];
		uint32_t position = totals_row(&totals[BEFORE], row->module, row->name, row->kind);

		note(&comparison->changes[position], AFTER, &totals[AFTER], i, order);
	}
	comparison->count = totals[BEFORE].count;
	for (size_t i = 0; i < comparison->count; i++)
		note(&comparison->changes[i], BEFORE, &totals[BEFORE], i, order);
}

static size_t measure_modules(const struct comparison *comparison)
{
	size_t widest = strlen("MODULE");

	for (size_t i = 0; i < comparison->count; i++) {
		struct change *change = &comparison->changes[i];
		bool is_listed = MAX(growth(change), -growth(change)) >= LEAST_CHANGE;
		size_t width = is_listed ? report_module_width(&change->function, 1) : 0;

		widest = MAX(widest, width);
	}
	return widest;
}

static void print_names(FILE *out, const struct comparison *comparison, size_t used,
			const char *module, const char *name)
{
	cell_print(out, module, comparison->module_width);
	used += comparison->module_width + fprintf(out, "  ");
	cell_print_last(out, name, used, comparison->line_width);
}

static void print_change(FILE *out, const struct comparison *comparison,
			 const struct change *change)
{
	size_t used = fprintf(out, "%+8.2f %6.2f%% %6.2f%% %8" PRIu64 " %8" PRIu64 "  ",
			      growth(change), change->shares[BEFORE], change->shares[AFTER],
			      change->samples[BEFORE], change->samples[AFTER]);

	print_names(out, comparison, used, change->function->module, change->function->name);
}

static void print_direction(FILE *out, struct comparison *comparison, int sign, size_t top)
{
	size_t count = 0, shown;

	qsort_r(comparison->changes, comparison->count, sizeof(struct change), compare, &sign);
	while (count < comparison->count &&
	       growth(&comparison->changes[count]) * sign >= LEAST_CHANGE)
		count++;
	shown = top ? MIN(top, count) : count;
	if (count)
		print_names(out, comparison,
			    fprintf(out, "%8s SHARE A SHARE B     IN A     IN B  ",
				    sign > 0 ? "GREW" : "SHRANK"),
			    "MODULE", "FUNCTION");
	else
		fprintf(out, "Nothing %s.\n", sign > 0 ? "grew" : "shrank");
	for (size_t i = 0; i < shown; i++)
		print_change(out, comparison, &comparison->changes[i]);
	if (shown < count)
		fprintf(out, "%8s and %zu more\n", "...", count - shown);
	fputc('\n', out);
}

/* Shares cannot show that the whole became faster or slower. */
static void print_side(FILE *out, char letter, const struct profile *profile, struct tally all)
{
	fprintf(out, "%c: %.3f s of CPU time\n", letter, (double)all.weight / 1e9);
	report_print_footer(out, profile);
}

void diff_print(FILE *out, const struct profile *before, const struct profile *after,
		enum total_order order, size_t top)
{
	struct comparison comparison = { .line_width = cell_line_width(out) };
	struct totals totals[SIDES];

	totals_init_functions(&totals[BEFORE], before);
	totals_init_functions(&totals[AFTER], after);
	match(&comparison, totals, order);
	comparison.module_width = measure_modules(&comparison);
	print_direction(out, &comparison, 1, top);
	print_direction(out, &comparison, -1, top);
	print_side(out, 'A', before, totals[BEFORE].all);
	print_side(out, 'B', after, totals[AFTER].all);
	free(comparison.changes);
	totals_deinit(&totals[AFTER]);
	totals_deinit(&totals[BEFORE]);
}
