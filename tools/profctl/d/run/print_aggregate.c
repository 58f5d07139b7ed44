// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Whole aggregations, a row at a time. */
#include "d/run/print.h"

#include <inttypes.h>

#include "d/run/aggregate.h"
#include "d/run/frame_texts.h"

static void print_value(FILE *out, const struct aggregate *aggregate, const uint64_t *state)
{
	if (aggregate->declared->scale)
		print_histogram(out, aggregate, state);
	else
		fprintf(out, " %16" PRId64,
			aggregate_normalized(aggregate,
					     aggregator_result(aggregate->declared, state)));
}

static void print_plain_row(const struct runner *runner, struct format_arguments row)
{
	for (size_t i = 0; i < row.line->owner->declared->key_count; i++)
		print_item(runner, runner->out, tuple_next(&row.words, row.types[i]));
	for (size_t i = 0; i < row.aggregate_count; i++)
		print_value(runner->out, row.aggregates[i],
			    line_state(row.line, row.aggregates[i]));
	fputc('\n', runner->out);
}

static void print_line(const struct runner *runner, const struct join *join,
		       const struct line *line, const struct format *format)
{
	struct format_arguments row = {
		.words = line->row->words,
		.types = line->owner->declared->key_types,
		.line = line,
		.aggregates = join->aggregates,
		.aggregate_count = join->aggregate_count,
	};

	if (format)
		print_formatted(runner, runner->out, format, row);
	else
		print_plain_row(runner, row);
}

static void print_lines(struct runner *runner, const struct join *join, const struct format *format)
{
	struct frame_texts texts;

	frame_texts_init(&texts);
	runner->frame_texts = &texts;
	for (size_t i = 0; i < join->line_count && !ferror(runner->out); i++)
		print_line(runner, join, &join->lines[i], format);
	runner->frame_texts = NULL;
	frame_texts_deinit(&texts);
}

void print_aggregates(struct runner *runner, struct aggregate *const *aggregates, size_t count,
		      const struct format *format)
{
	const struct options *options = agenda_options(runner);
	struct sorting sorting = { options->aggsortkey, options->aggsortrev, options->aggsortkeypos,
				   options->aggsortpos };
	struct join join;

	join_init(&join, runner, aggregates, count, sorting);
	print_lines(runner, &join, format);
	for (size_t i = 0; join.line_count && i < count; i++)
		aggregates[i]->printed = true;
	join_deinit(&join);
}

/* DTrace sorts all of these rows as one list, so aggsortrev turns the aggregations round too. */
void print_unprinted(struct runner *runner)
{
	size_t count = runner->program->aggregation_count;

	for (size_t i = 0; i < count; i++) {
		size_t index = agenda_options(runner)->aggsortrev ? count - 1 - i : i;
		struct aggregate *aggregate = &runner->aggregates[index];

		if (!aggregate->printed)
			print_aggregates(runner, &aggregate, 1, NULL);
	}
}
