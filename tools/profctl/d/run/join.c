// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "d/run/join.h"

#include <stdlib.h>

#include "base/memory.h"
#include "d/run/aggregate.h"
#include "d/run/tuple.h"
#include "d/scale.h"

#define COMPARE(left, right) (((left) > (right)) - ((left) < (right)))

struct ordering {
	const struct join *join;
	const struct namers *namers;
	struct sorting sorting;
};

static const uint64_t *find_state(const struct aggregate *aggregate, const struct table_row *row)
{
	struct table_key key = table_row_key(row);

	return table_find(&aggregate->rows, &key);
}

const uint64_t *line_state(const struct line *line, const struct aggregate *aggregate)
{
	static uint64_t empty[MAX_BUCKETS]; /* not const, to stay out of the executable */

	if (aggregate == line->owner)
		return table_row_value(line->row);
	return find_state(aggregate, line->row) ?: empty;
}

static struct rank line_rank(const struct line *line, const struct aggregate *aggregate)
{
	return aggregator_rank(aggregate->declared, line_state(line, aggregate));
}

/* Compares the keys at the positions from first up to end. */
static int compare_key_range(const struct ordering *ordering, const uint64_t *left,
			     const uint64_t *right, size_t first, size_t end)
{
	const struct type *types = ordering->join->aggregates[0]->declared->key_types;
	int order = 0;

	for (size_t i = 0; !order && i < end; i++) {
		struct item left_key = tuple_next(&left, types[i]);
		struct item right_key = tuple_next(&right, types[i]);

		if (i >= first)
			order = item_compare(ordering->namers, left_key, right_key);
	}
	return order;
}

static int compare_keys(const struct ordering *ordering, const struct line *left,
			const struct line *right)
{
	size_t first = ordering->sorting.first_key, count = left->owner->declared->key_count;

	return compare_key_range(ordering, left->row->words, right->row->words, first, count) ?:
		       compare_key_range(ordering, left->row->words, right->row->words, 0, first);
}

static int compare_ranks(struct rank left, struct rank right)
{
	return COMPARE(left.weight, right.weight) ?: COMPARE(left.zeros, right.zeros);
}

static int compare_values(const struct ordering *ordering, const struct line *left,
			  const struct line *right)
{
	size_t count = ordering->join->aggregate_count;
	int order = compare_ranks(left->rank, right->rank);

	for (size_t i = 1; !order && i < count; i++) {
		const struct aggregate *next =
			ordering->join->aggregates[(ordering->sorting.first_value + i) % count];

		order = compare_ranks(line_rank(left, next), line_rank(right, next));
	}
	return order;
}

static int compare_lines(const void *first, const void *second, void *context)
{
	const struct ordering *ordering = context;
	const struct line *left = ordering->sorting.reversed ? second : first;
	const struct line *right = ordering->sorting.reversed ? first : second;
	int order = ordering->sorting.by_key ? 0 : compare_values(ordering, left, right);

	return order ?: compare_keys(ordering, left, right);
}

static bool is_in_earlier(const struct join *join, size_t index, const struct table_row *row)
{
	for (size_t i = 0; i < index; i++)
		if (find_state(join->aggregates[i], row))
			return true;
	return false;
}

static void add_lines(struct join *join, size_t index)
{
	const struct aggregate *owner = join->aggregates[index];
	struct table_row **rows = table_rows(&owner->rows);

	join->lines = xreallocarray(join->lines, join->line_count + owner->rows.row_count + 1,
				    sizeof(*join->lines));
	for (size_t i = 0; i < owner->rows.row_count; i++)
		if (!is_in_earlier(join, index, rows[i]))
			join->lines[join->line_count++] =
				(struct line){ .row = rows[i], .owner = owner };
	free(rows);
}

static void sort_lines(struct join *join, const struct namers *namers, struct sorting sorting)
{
	if (sorting.first_key >= join->aggregates[0]->declared->key_count)
		sorting.first_key = 0;
	if (sorting.first_value >= join->aggregate_count)
		sorting.first_value = 0;
	for (size_t i = 0; i < join->line_count; i++)
		join->lines[i].rank =
			line_rank(&join->lines[i], join->aggregates[sorting.first_value]);
	qsort_r(join->lines, join->line_count, sizeof(*join->lines), compare_lines,
		&(struct ordering){ join, namers, sorting });
}

void join_init(struct join *join, struct runner *runner, struct aggregate *const *aggregates,
	       size_t count, struct sorting sorting)
{
	*join = (struct join){ .aggregates = aggregates, .aggregate_count = count };
	for (size_t i = 0; i < count; i++)
		aggregate_regroup(runner, aggregates[i]);
	for (size_t i = 0; i < count; i++)
		add_lines(join, i);
	if (join->line_count > 1)
		sort_lines(join, &runner->namers, sorting);
}

void join_deinit(struct join *join)
{
	free(join->lines);
}
