// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Aggregations: the first assignment to one fixes its function and the kinds of its keys. */
#include "d/checker.h"

#include <string.h>

#include "d/builtin_aggregation.h"

static void resolve(struct compiler *compiler, struct node *node)
{
	struct program *program = compiler->program;

	if (strcmp(node->text, "@_") == 0)
		node->text = "@";
	node->aggregation = names_find(&compiler->aggregations, node->text);
	if (node->aggregation)
		return;
	node->aggregation = arena_alloc(compiler->arena, sizeof(*node->aggregation));
	node->aggregation->name = node->text;
	node->aggregation->index = program->aggregation_count;
	*arena_append(compiler->arena, program->aggregations, program->aggregation_count) =
		node->aggregation;
	names_add(&compiler->aggregations, node->text, node->aggregation);
}

static void define(struct compiler *compiler, const struct node *target, const struct node *call)
{
	struct aggregation *aggregation = target->aggregation;

	aggregation->function = call->function;
	for (size_t i = 0; i < target->operand_count; i++)
		*arena_append(compiler->arena, aggregation->key_types, aggregation->key_count) =
			target->operands[i]->type;
}

/* A key takes the widest type that it is given anywhere, so no two values are merged. */
static void merge_key(struct compiler *compiler, const struct node *target, size_t index)
{
	struct type *known = &target->aggregation->key_types[index];
	const struct node *key = target->operands[index];

	if (!type_matches(key->type, *known))
		compile_fail(compiler, key->at, "key %zu of %s is %s here, but was %s before",
			     index + 1, target->text, type_name(key->type), type_name(*known));
	if (key->type.size > known->size)
		*known = key->type;
}

static void merge_keys(struct compiler *compiler, const struct node *target)
{
	size_t count = target->operand_count;

	if (count != target->aggregation->key_count)
		compile_fail(compiler, target->at, "%s has %zu key%s here, but had %zu before",
			     target->text, count, count == 1 ? "" : "s",
			     target->aggregation->key_count);
	for (size_t i = 0; i < count; i++)
		merge_key(compiler, target, i);
}

static void merge_function(struct compiler *compiler, struct aggregation *aggregation,
			   const struct node *call)
{
	int id = call->function->id;

	if (call->function != aggregation->function)
		compile_fail(compiler, call->at, "%s is given %s() here, but was given %s() before",
			     aggregation->name, call->text, aggregation->function->name);
	if (id == FUNCTION_QUANTIZE || id == FUNCTION_LQUANTIZE || id == FUNCTION_LLQUANTIZE)
		check_scale(compiler, aggregation, call);
}

void check_aggregate(struct checker *checker, struct node *assignment)
{
	struct node *target = assignment->operands[0], *call = assignment->operands[1];

	if (strcmp(assignment->text, "=") != 0)
		compile_fail(checker->compiler, assignment->at,
			     "an aggregation takes '=', not '%s'", assignment->text);
	resolve(checker->compiler, target);
	for (size_t i = 0; i < target->operand_count; i++)
		check_value(checker, target->operands[i], target->text);
	check_aggregating_call(checker, call);
	if (!target->aggregation->function)
		define(checker->compiler, target, call);
	merge_function(checker->compiler, target->aggregation, call);
	merge_keys(checker->compiler, target);
	assignment->kind = NODE_AGGREGATE;
	assignment->has_effects = true;
}

void check_whole_aggregation(struct checker *checker, struct node *node, const char *user)
{
	if (node->kind != NODE_AGGREGATION || node->operand_count)
		compile_fail(checker->compiler, node->at, "'%s' needs an aggregation, with no keys",
			     user);
	resolve(checker->compiler, node);
}

/* Keys are matched by their bits, so each must end up in the aggregation's own type. */
void recheck_aggregation(struct checker *checker, struct node *node)
{
	if (!node->aggregation->function)
		compile_fail(checker->compiler, node->at, "nothing is ever assigned to %s",
			     node->text);
	for (size_t i = 0; i < node->operand_count; i++)
		if (node->operands[i]->type.kind == TYPE_INTEGER)
			narrow_key(checker, &node->operands[i], node->aggregation->key_types[i]);
}
