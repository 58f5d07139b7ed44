// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "run/aggregate.h"

#include <stdlib.h>

#include "lang/builtin.h"
#include "lang/builtin_aggregation.h"
#include "run/tuple.h"

/* An aggregating function. Its state is a run of words that start as zeros. */
struct aggregator {
	size_t state_length;
	void (*add)(uint64_t *state, const uint64_t *arguments);
	void (*merge)(uint64_t *state, const uint64_t *other);
	int64_t (*result)(const uint64_t *state);
};

struct ordering {
	const struct aggregate *aggregate;
	const struct namers *namers;
};

static void add_one(uint64_t *state, const uint64_t *arguments)
{
	(void)arguments;
	state[0]++;
}

static void add_first_words(uint64_t *state, const uint64_t *other)
{
	state[0] += other[0];
}

static int64_t first_word(const uint64_t *state)
{
	return state[0];
}

static const struct aggregator aggregators[] = {
	[FUNCTION_COUNT] = { 1, add_one, add_first_words, first_word },
};

static const struct aggregator *aggregator_of(const struct aggregate *aggregate)
{
	return &aggregators[aggregate->declared->function->id];
}

void aggregate_init(struct aggregate *aggregate, const struct aggregation *declared)
{
	*aggregate = (struct aggregate){ .declared = declared };
	table_init(&aggregate->rows, aggregator_of(aggregate)->state_length);
}

void aggregate_deinit(struct aggregate *aggregate)
{
	table_deinit(&aggregate->rows);
}

/* Returns NULL, having counted a drop, if the row would pass aggsize. */
static uint64_t *add_row(struct runner *runner, struct table *rows, const struct table_key *key)
{
	uint64_t bytes = runner->aggregate_bytes + table_row_bytes(rows, key);

	if (bytes > runner->program->options.aggsize) {
		losses_add(&runner->losses, LOSS_AGGREGATION, runner->event->cpu, 1);
		return NULL;
	}
	runner->aggregate_bytes = bytes;
	return table_add(rows, key);
}

static void add_to_row(struct runner *runner, struct aggregate *aggregate, size_t keys,
		       size_t arguments)
{
	struct table_key key = table_key(runner->words + keys, arguments - keys);
	uint64_t *state =
		table_find(&aggregate->rows, &key) ?: add_row(runner, &aggregate->rows, &key);

	if (state)
		aggregator_of(aggregate)->add(state, runner->words + arguments);
}

void aggregate_update(struct runner *runner, const struct node *node)
{
	const struct node *target = node->operands[0], *call = node->operands[1];
	size_t keys = tuple_push(runner, target->operands, target->operand_count);
	size_t arguments = tuple_push(runner, call->operands, call->operand_count);

	if (!runner->fault.what)
		add_to_row(runner, &runner->aggregates[target->aggregation->index], keys,
			   arguments);
	tuple_pop(runner, keys);
}

int64_t aggregate_result(const struct aggregate *aggregate, const struct table_row *row)
{
	return aggregator_of(aggregate)->result(table_row_value(row));
}

static int compare_keys(const struct ordering *ordering, const uint64_t *left,
			const uint64_t *right)
{
	const struct aggregation *declared = ordering->aggregate->declared;
	int order = 0;

	for (size_t i = 0; !order && i < declared->key_count; i++)
		order = item_compare(ordering->namers, tuple_next(&left, declared->key_types[i]),
				     tuple_next(&right, declared->key_types[i]));
	return order;
}

static int compare_rows(const void *left_slot, const void *right_slot, void *context)
{
	const struct ordering *ordering = context;
	const struct table_row *left = *(struct table_row *const *)left_slot;
	const struct table_row *right = *(struct table_row *const *)right_slot;
	int64_t left_result = aggregate_result(ordering->aggregate, left);
	int64_t right_result = aggregate_result(ordering->aggregate, right);

	if (left_result != right_result)
		return left_result < right_result ? -1 : 1;
	return compare_keys(ordering, left->words, right->words);
}

static bool has_function_keys(const struct aggregation *declared)
{
	for (size_t i = 0; i < declared->key_count; i++)
		if (declared->key_types[i].grain == GRAIN_FUNCTION)
			return true;
	return false;
}

static void reduce_keys(const struct runner *runner, const struct aggregation *declared,
			uint64_t *words)
{
	const uint64_t *cursor = words;

	for (size_t i = 0; i < declared->key_count; i++) {
		struct type type = tuple_next(&cursor, declared->key_types[i]).type;
		uint64_t *last = words + (cursor - words) - 1;

		if (type.grain == GRAIN_FUNCTION)
			*last = symbol_reduce(&runner->namers, type, *last);
	}
}

/* Names can come after their samples, and show that several rows are one function's. */
static void regroup(struct runner *runner, struct aggregate *aggregate)
{
	struct table old = aggregate->rows;
	struct table_row **rows = table_rows(&old);

	table_init(&aggregate->rows, old.value_length);
	for (size_t i = 0; i < old.row_count; i++) {
		struct table_key key;
		uint64_t *state;

		reduce_keys(runner, aggregate->declared, rows[i]->words);
		key = table_key(rows[i]->words, rows[i]->key_length);
		state = table_find(&aggregate->rows, &key);
		if (state)
			runner->aggregate_bytes -= table_row_bytes(&old, &key);
		aggregator_of(aggregate)->merge(state ?: table_add(&aggregate->rows, &key),
						table_row_value(rows[i]));
	}
	free(rows);
	table_deinit(&old);
}

struct table_row **aggregate_sorted(struct runner *runner, struct aggregate *aggregate)
{
	struct ordering ordering = { .aggregate = aggregate, .namers = &runner->namers };
	struct table_row **rows;

	if (has_function_keys(aggregate->declared))
		regroup(runner, aggregate);
	rows = table_rows(&aggregate->rows);
	qsort_r(rows, aggregate->rows.row_count, sizeof(*rows), compare_rows, &ordering);
	return rows;
}
