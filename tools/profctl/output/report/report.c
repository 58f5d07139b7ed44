// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "output/report/report.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/text.h"
#include "base/units.h"
#include "output/frames.h"
#include "output/report/cell.h"
#include "profile/lost_time.h"

#define MAX_MODULE_WIDTH 24

struct printer {
	FILE *out;
	const struct report_layout *layout;
	struct tally all, covered;
	size_t module_width; /* 0 for no such column */
	size_t line_width;
};

size_t report_module_width(const struct total **rows, size_t count)
{
	size_t widest = 0;

	for (size_t i = 0; i < count; i++) {
		size_t width = cell_width(rows[i]->module);

		widest = MAX(widest, width);
	}
	return widest ? MAX(MIN(widest, MAX_MODULE_WIDTH), strlen("MODULE")) : 0;
}

static void print_names(const struct printer *printer, size_t used, const char *module,
			const char *name)
{
	if (printer->module_width) {
		cell_print(printer->out, module, printer->module_width);
		used += printer->module_width + fprintf(printer->out, "  ");
	}
	cell_print_last(printer->out, name, used, printer->line_width);
}

static void print_heading(const struct printer *printer)
{
	const struct report_layout *layout = printer->layout;
	size_t used = fprintf(printer->out, " SAMPLES %s %7s  ",
			      layout->is_flat ? "  SHARE" : "   SELF   TOTAL",
			      layout->whole ? "OF ALL" : "CUMUL");

	print_names(printer, used, "MODULE", layout->heading);
}

static void print_row(struct printer *printer, const struct total *row)
{
	const struct tally *whole = printer->layout->whole;
	FILE *out = printer->out;
	size_t used = fprintf(out, "%8" PRIu64 " %6.2f%%", row->self.samples,
			      tally_percent(row->self, printer->all));

	if (!printer->layout->is_flat)
		used += fprintf(out, " %6.2f%%", tally_percent(row->total, printer->all));
	tally_add(&printer->covered, row->self);
	used += fprintf(out, " %6.2f%%  ",
			whole ? tally_percent(row->self, *whole) :
				tally_percent(printer->covered, printer->all));
	print_names(printer, used, row->module, row->name);
}

void report_print_table(FILE *out, const struct totals *totals, const struct report_layout *layout)
{
	size_t count;
	const struct total **rows = totals_sorted(totals, layout->order, &count);
	size_t shown = layout->top ? MIN(layout->top, count) : count;
	struct printer printer = { .out = out,
				   .layout = layout,
				   .all = totals->all,
				   .module_width = report_module_width(rows, shown),
				   .line_width = cell_line_width(out) };

	print_heading(&printer);
	for (size_t i = 0; i < shown; i++)
		print_row(&printer, rows[i]);
	if (shown < count)
		fprintf(out, "%8s and %zu more\n", "...", count - shown);
	free(rows);
}

void report_print_function(FILE *out, const struct total *function)
{
	text_print(out, function->module, strlen(function->module));
	fputc('`', out);
	text_print(out, function->name, strlen(function->name));
}

static bool has_unnamed_leaf(const struct profile *profile, const struct profile_stack *stack)
{
	return !profile_depth(stack) ||
	       !*profile->functions[profile->places[stack->places[0]].function].name;
}

static void print_counts(FILE *out, const struct profile *profile)
{
	struct sample_counts sum = lost_time_counts(profile);

	fprintf(out,
		"%" PRIu64 " taken, %" PRIu64 " dropped, %" PRIu64 " missed, %" PRIu64 " throttled",
		sum.taken, sum.dropped, sum.missed, sum.throttled);
	if (sum.damaged)
		fprintf(out, ", %" PRIu64 " damaged", sum.damaged);
}

static void print_flaws(FILE *out, const struct profile *profile)
{
	size_t truncated = 0, incomplete = 0, unnamed = 0;

	for (size_t i = 0; i < profile->sample_count; i++) {
		const struct profile_stack *stack = &profile->stacks[profile->samples[i].stack];

		truncated += stack->kernel_truncated || stack->user_truncated;
		incomplete += stack->user_incomplete;
		unnamed += has_unnamed_leaf(profile, stack);
	}
	fprintf(out, "%zu truncated, %zu incomplete, %zu unnamed", truncated, incomplete, unnamed);
}

static void print_hits(FILE *out, const struct profile *profile)
{
	struct profile_hit_loss lost = profile_lost_hits(profile);

	fprintf(out, "Hits:    %zu taken, %" PRIu64 " dropped, %" PRIu64 " returns missed\n",
		profile->hit_count, lost.dropped, lost.missed_returns);
}

void report_print_run(FILE *out, const struct profile *profile)
{
	uint64_t interval = profile->header.interval_ns;

	fprintf(out, "Run:     %.3f s", (double)frames_duration(profile) / NS_PER_SECOND);
	if (interval)
		fprintf(out, " at %.5g Hz", (double)NS_PER_SECOND / (double)interval);
	fputc('\n', out);
}

void report_print_footer(FILE *out, const struct profile *profile)
{
	fputs("Samples: ", out);
	print_counts(out, profile);
	fputs("\nStacks:  ", out);
	print_flaws(out, profile);
	fputc('\n', out);
	if (profile->probe_count)
		print_hits(out, profile);
}

void report_print_hottest(FILE *out, const struct profile *profile, size_t top)
{
	struct totals totals;

	totals_init_functions(&totals, profile);
	report_print_table(out, &totals,
			   &(struct report_layout){ .heading = "FUNCTION", .top = top });
	fputc('\n', out);
	report_print_footer(out, profile);
	totals_deinit(&totals);
}
