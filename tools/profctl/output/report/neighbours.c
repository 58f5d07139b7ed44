// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The callers or the callees of one function. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/memory.h"
#include "output/report/report.h"

struct count {
	struct tally tally;
	const struct profile_stack *last_seen;
};

/* Counts are by row, with one more for the end of the stack. */
static void count_stack(struct count *counts, const struct totals *functions, uint32_t row,
			enum report_side side, const struct profile_stack *stack,
			struct tally tally)
{
	long depth = profile_depth(stack);

	for (long at = 0, next = side; at < depth; at++, next++) {
		bool is_end = next < 0 || next == depth;
		struct count *count;

		if (functions->place_rows[stack->places[at]] != row)
			continue;
		count = &counts[is_end ? functions->count :
					 functions->place_rows[stack->places[next]]];
		if (count->last_seen != stack)
			tally_add(&count->tally, tally);
		count->last_seen = stack;
	}
}

static void add_row(struct totals *totals, const char *module, const char *name, struct tally tally)
{
	uint32_t row;

	if (!tally.samples)
		return;
	row = totals_row(totals, module, name, CODE_UNKNOWN);
	totals->rows[row].self = totals->rows[row].total = tally;
}

static void init_neighbours(struct totals *neighbours, const struct profile *profile,
			    const struct totals *functions, uint32_t row, enum report_side side)
{
	struct count *counts = xcalloc(functions->count + 1, sizeof(*counts));
	struct tally *tallies = tally_stacks(profile);

	totals_init(neighbours);
	neighbours->all = functions->rows[row].total;
	for (size_t i = 0; i < profile->stack_count; i++)
		count_stack(counts, functions, row, side, &profile->stacks[i], tallies[i]);
	for (size_t i = 0; i < functions->count; i++)
		add_row(neighbours, functions->rows[i].module, functions->rows[i].name,
			counts[i].tally);
	add_row(neighbours, "", side == REPORT_CALLERS ? "[no caller]" : "[self]",
		counts[functions->count].tally);
	free(tallies);
	free(counts);
}

void report_print_neighbours(FILE *out, const struct profile *profile,
			     const struct totals *functions, uint32_t row, enum report_side side,
			     const struct report_layout *layout)
{
	struct report_layout flat = { side == REPORT_CALLERS ? "CALLER" : "CALLEE", layout->order,
				      layout->top, true, &functions->all };
	const struct total *function = &functions->rows[row];
	struct totals neighbours;

	report_print_function(out, function);
	fprintf(out, ": on the stack in %" PRIu64 " sample%s, %.2f%% of all\n",
		function->total.samples, function->total.samples == 1 ? "" : "s",
		tally_percent(function->total, functions->all));
	init_neighbours(&neighbours, profile, functions, row, side);
	report_print_table(out, &neighbours, &flat);
	totals_deinit(&neighbours);
}
