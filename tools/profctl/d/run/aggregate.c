// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "d/run/aggregate.h"

#include <stdlib.h>
#include <string.h>

#include "d/run/aggregator.h"
#include "d/run/evaluate.h"
#include "d/run/tuple.h"
#include "d/scale.h"

void aggregate_init(struct aggregate *aggregate, const struct aggregation *declared)
{
	*aggregate = (struct aggregate){ .declared = declared, .normal = 1 };
	table_init(&aggregate->rows, aggregator_length(declared));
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
		runner->mishaps++;
		return NULL;
	}
	runner->aggregate_bytes = bytes;
	return table_add(rows, key);
}

/* The keys are the last tuple in the runner's words. */
static uint64_t *find_row(struct runner *runner, struct table *rows, size_t keys)
{
	struct table_key key = table_key(runner->words + keys, runner->word_count - keys);

	return table_find(rows, &key) ?: add_row(runner, rows, &key);
}

static int64_t optional_argument(struct runner *runner, const struct node *call, size_t index)
{
	return index < call->operand_count ? evaluate(runner, call->operands[index]).integer : 1;
}

void aggregate_update(struct runner *runner, const struct node *node)
{
	const struct node *target = node->operands[0], *call = node->operands[1];
	const struct aggregation *declared = target->aggregation;
	size_t keys = tuple_push(runner, target->operands, target->operand_count);
	int64_t value = optional_argument(runner, call, 0), increment = 1;
	uint64_t *state = NULL;

	if (declared->scale)
		increment = optional_argument(runner, call, declared->scale->increment_at);
	if (!runner->fault.what)
		state = find_row(runner, &runner->aggregates[declared->index].rows, keys);
	if (state) {
		aggregator_add(declared, state, value, increment);
		repeats_note(&runner->repeats, state);
	}
	tuple_pop(runner, keys);
}

void aggregate_clear(struct aggregate *aggregate)
{
	struct table_row **rows = table_rows(&aggregate->rows);

	for (size_t i = 0; i < aggregate->rows.row_count; i++)
		memset(rows[i]->words + rows[i]->key_length, 0,
		       aggregate->rows.value_length * sizeof(uint64_t));
	free(rows);
}

void aggregate_remove(struct runner *runner, struct aggregate *aggregate,
		      const struct table_row *row)
{
	struct table_key key = table_row_key(row);

	repeats_forget(&runner->repeats);
	runner->aggregate_bytes -= table_remove(&aggregate->rows, &key);
}

static bool has_reduced_keys(const struct aggregation *declared)
{
	for (size_t i = 0; i < declared->key_count; i++)
		if (declared->key_types[i].grain != GRAIN_ADDRESS)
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
		else if (type.grain == GRAIN_MODULE && type.kind == TYPE_SYMBOL &&
			 runner->namers.kernel)
			*last = kernel_symbols_namesake(runner->namers.kernel, *last);
	}
}

/* The row is from an older table, and its key is spoiled. */
static void merge_row(struct runner *runner, struct aggregate *aggregate, struct table_row *row)
{
	struct table_key key;
	uint64_t *state;

	reduce_keys(runner, aggregate->declared, row->words);
	key = table_key(row->words, row->key_length);
	state = table_find(&aggregate->rows, &key);
	if (state)
		runner->aggregate_bytes -= table_row_bytes(&aggregate->rows, &key);
	aggregator_merge(aggregate->declared, state ?: table_add(&aggregate->rows, &key),
			 table_row_value(row));
}

void aggregate_regroup(struct runner *runner, struct aggregate *aggregate)
{
	struct table old = aggregate->rows;
	struct table_row **rows;

	if (!has_reduced_keys(aggregate->declared))
		return;
	repeats_forget(&runner->repeats);
	rows = table_rows(&old);
	table_init(&aggregate->rows, old.value_length);
	for (size_t i = 0; i < old.row_count; i++)
		merge_row(runner, aggregate, rows[i]);
	free(rows);
	table_deinit(&old);
}

int64_t aggregate_normalized(const struct aggregate *aggregate, int64_t value)
{
	/* The least integer over -1 would trap. */
	return aggregate->normal == -1 ? (int64_t)(0 - (uint64_t)value) : value / aggregate->normal;
}
