// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Whole aggregations, a row at a time. */
#include "run/print.h"

#include <inttypes.h>
#include <stdlib.h>

#include "run/aggregate.h"

static void print_plain_row(const struct runner *runner, FILE *out, size_t key_count,
			    struct format_arguments row)
{
	for (size_t i = 0; i < key_count; i++)
		print_item(runner, out, tuple_next(&row.words, row.types[i]));
	fprintf(out, " %16" PRId64 "\n", row.value);
}

void print_aggregate(struct runner *runner, FILE *out, struct aggregate *aggregate,
		     const struct format *format)
{
	struct table_row **rows = aggregate_sorted(runner, aggregate);

	for (size_t i = 0; i < aggregate->rows.row_count && !ferror(out); i++) {
		struct format_arguments row = {
			.words = rows[i]->words,
			.types = aggregate->declared->key_types,
			.value = aggregate_result(aggregate, rows[i]),
		};

		if (format)
			print_formatted(runner, out, format, row);
		else
			print_plain_row(runner, out, aggregate->declared->key_count, row);
		aggregate->printed = true;
	}
	free(rows);
}
