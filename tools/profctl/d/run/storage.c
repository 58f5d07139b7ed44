// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "d/run/storage.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "d/run/dynamic.h"
#include "d/run/evaluate.h"
#include "d/run/tuple.h"

/* A variable, or an element of one. */
struct place {
	const struct definition *variable;
	uint64_t *words; /* NULL if it is dynamic and has no row */
	struct table_key key;
	size_t tuple; /* for tuple_pop() */
};

void storage_init(struct storage *storage, const struct program *program)
{
	storage->stores = xcalloc(program->variable_count, sizeof(*storage->stores));
	storage->clause_locals = xcalloc(program->variable_count, sizeof(*storage->clause_locals));
	threads_init(&storage->threads);
	for (size_t i = 0; i < program->variable_count; i++) {
		const struct definition *variable = program->variables[i];
		size_t words = definition_words(variable, program->options.strsize);

		if (definition_is_dynamic(variable))
			table_init(&storage->stores[i].rows, words);
		else
			storage->stores[i].words =
				xcalloc((variable->length ?: 1) * words, sizeof(uint64_t));
		if (variable->kind == DEFINED_CLAUSE_LOCAL)
			storage->clause_locals[storage->clause_local_count++] = variable;
	}
}

void storage_deinit(struct storage *storage, const struct program *program)
{
	for (size_t i = 0; i < program->variable_count; i++) {
		if (definition_is_dynamic(program->variables[i]))
			table_deinit(&storage->stores[i].rows);
		free(storage->stores[i].words);
	}
	threads_deinit(&storage->threads);
	free(storage->clause_locals);
	free(storage->stores);
}

static uint64_t *element(struct runner *runner, const struct definition *variable, uint64_t index)
{
	return runner->storage.stores[variable->index].words +
	       index * definition_words(variable, runner->program->options.strsize);
}

void storage_reset_clause_locals(struct runner *runner)
{
	for (size_t i = 0; i < runner->storage.clause_local_count; i++) {
		const struct definition *variable = runner->storage.clause_locals[i];

		for (uint64_t index = 0; index < (variable->length ?: 1); index++)
			*element(runner, variable, index) = 0;
	}
}

/* Nothing may be evaluated while the place is in use, since that can move its key and its row. */
static struct place find_place(struct runner *runner, const struct node *node)
{
	struct place place = { .variable = node->definition, .tuple = runner->word_count };
	uint64_t index = 0;

	if (definition_is_dynamic(place.variable)) {
		tuple_push(runner, node->operands, node->operand_count);
		place.key =
			table_key(runner->words + place.tuple, runner->word_count - place.tuple);
		place.words =
			table_find(&runner->storage.stores[place.variable->index].rows, &place.key);
		return place;
	}
	if (node->operand_count)
		index = evaluate(runner, node->operands[0]).integer;
	place.words = element(runner, place.variable, index);
	return place;
}

/* The first word of a value is zero only for 0 and for the empty string. */
static void copy_string(uint64_t *words, const char *string, size_t strsize)
{
	size_t length = strnlen(string, strsize - 1);

	words[length / sizeof(*words)] = 0;
	memcpy(words, string, length);
}

static void write_place(struct runner *runner, struct place *place, union value value)
{
	bool is_string = place->variable->type.kind == TYPE_STRING;
	size_t strsize = runner->program->options.strsize;
	bool is_zero = is_string ? !*value.string || strsize == 1 : !value.integer;

	if (runner->fault.what)
		return;
	if (definition_is_dynamic(place->variable))
		place->words = dynamic_prepare(runner, place->variable, &place->key, place->words,
					       is_zero);
	if (place->words && is_string)
		copy_string(place->words, value.string, strsize);
	else if (place->words)
		*place->words = value.integer;
}

/* A string is copied, since the rest of the statement may change the variable or free it. */
union value storage_load(struct runner *runner, const struct node *node)
{
	static const uint64_t zero;
	struct place place = find_place(runner, node);
	const uint64_t *words = place.words ?: &zero;

	tuple_pop(runner, place.tuple);
	if (node->type.kind != TYPE_STRING)
		return integer(*words);
	memcpy(node->scratch, words, strlen((const char *)words) + 1);
	return (union value){ .string = node->scratch };
}

/* A variable has 64 bits whatever its type, but a fixed array's elements have their own size. */
static uint64_t as_stored(const struct definition *variable, uint64_t value)
{
	return variable->length ? type_wrap(variable->type, value) : value;
}

union value storage_store(struct runner *runner, const struct node *node)
{
	union value value = evaluate(runner, node->operands[1]);
	struct place place = find_place(runner, node->operands[0]);

	if (node->type.kind == TYPE_INTEGER)
		value.integer = as_stored(place.variable, value.integer);
	write_place(runner, &place, value);
	tuple_pop(runner, place.tuple);
	return value;
}

union value storage_update(struct runner *runner, const struct node *node)
{
	uint64_t right = evaluate(runner, node->operands[1]).integer;
	struct place place = find_place(runner, node->operands[0]);
	uint64_t before = place.words ? *place.words : 0;
	uint64_t after = as_stored(place.variable, apply_operator(runner, node, before, right));

	write_place(runner, &place, integer(after));
	tuple_pop(runner, place.tuple);
	return integer(node->is_postfix ? before : after);
}
