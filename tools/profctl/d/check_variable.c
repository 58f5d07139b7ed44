// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* What a name means, and the keys and indexes that follow it. */
#include "d/checker.h"

#include <inttypes.h>
#include <string.h>

#include "d/library.h"
#include "d/unsupported.h"

enum definition_kind scope_of(const char *name)
{
	if (strncmp(name, "self->", strlen("self->")) == 0)
		return DEFINED_THREAD_LOCAL;
	return strncmp(name, "this->", strlen("this->")) ? DEFINED_GLOBAL : DEFINED_CLAUSE_LOCAL;
}

void refuse_foreign_name(struct checker *checker, const struct node *node)
{
	if (scope_of(node->text) == DEFINED_GLOBAL || strchr(node->text + strlen("self->"), '>'))
		unsupported_builtin(checker->compiler, node->at, node->text);
}

static never_returns void reject_unknown(struct checker *checker, struct node *node)
{
	/* This names the stand-ins that there are, if the name is near to one. */
	check_builtin_variable(checker, node);
	refuse_foreign_name(checker, node);
	if (builtin_function(node->text))
		compile_fail(checker->compiler, node->at, "%s is a function: write %s()",
			     node->text, node->text);
	compile_fail(checker->compiler, node->at,
		     "unknown variable '%s': it has not yet been declared or assigned%s",
		     node->text, strcmp(node->text, "comm") ? "" : "; the task's name is execname");
}

/* Returns NULL for a built-in or a constant of the library. */
static const struct definition *look_up(struct checker *checker, struct node *node)
{
	const struct names *names = &checker->compiler->definitions;
	const struct definition *definition = names_find(names, node->text);
	int value;

	if (definition || builtin_is_reserved(node->text) || library_constant(node->text, &value))
		return definition;
	/* A predicate may read what only its own clause assigns. */
	check_body(checker);
	definition = names_find(names, node->text);
	if (!definition && !builtin_variable(node->text))
		reject_unknown(checker, node);
	return definition;
}

void check_key_count(struct checker *checker, const struct node *node, size_t wanted)
{
	if (node->operand_count == wanted)
		return;
	if (!wanted)
		compile_fail(checker->compiler, node->at, "%s is not an array", node->text);
	compile_fail(checker->compiler, node->at, "%s takes %zu key%s, not %zu", node->text, wanted,
		     wanted == 1 ? "" : "s", node->operand_count);
}

static void match_key(struct checker *checker, struct node *node, size_t index)
{
	const struct definition *array = node->definition;
	struct type type = array->length ? type_integer(8, true) : array->keys[index].type;
	struct node **key = &node->operands[index];

	if (!is_assignable(*key, type))
		compile_fail(checker->compiler, (*key)->at, "key %zu of %s must be %s, not %s",
			     index + 1, node->text, type_name(type), type_name((*key)->type));
	/* Nobody chose an implicit key's width, so it must not merge two values. */
	if (type.kind == TYPE_INTEGER && !array->is_implicit)
		narrow_key(checker, key, type);
}

static void bound_index(struct checker *checker, struct node **index, uint64_t length)
{
	struct node *bounded;

	if ((*index)->kind == NODE_INTEGER && (*index)->integer >= length)
		compile_fail(checker->compiler, (*index)->at,
			     "the index must be from 0 to %" PRIu64, length - 1);
	bounded = node_create(checker->compiler, NODE_BOUNDED, (*index)->at);
	bounded->type = type_integer(8, false);
	bounded->integer = length;
	bounded->has_effects = true;
	node_add_operand(checker->compiler, bounded, *index);
	*index = bounded;
}

static void add_thread_key(struct compiler *compiler, struct node *node, enum node_kind kind)
{
	struct node *key = node_create(compiler, kind, node->at);

	key->type = type_integer(8, false);
	key->captures = CAPTURE_TASK;
	node_add_operand(compiler, node, key);
}

void bind_variable(struct checker *checker, struct node *node, const struct definition *variable)
{
	check_key_count(checker, node, variable->length ? 1 : variable->key_count);
	node->kind = NODE_LOAD;
	node->definition = variable;
	node->type = variable->type;
	for (size_t i = 0; i < node->operand_count; i++)
		match_key(checker, node, i);
	if (variable->length)
		bound_index(checker, &node->operands[0], variable->length);
	if (variable->kind == DEFINED_THREAD_LOCAL) {
		add_thread_key(checker->compiler, node, NODE_THREAD_ID);
		add_thread_key(checker->compiler, node, NODE_THREAD_START);
	}
}

void check_keys(struct checker *checker, struct node *node)
{
	if (node->operand_count > MAX_KEYS)
		compile_fail(checker->compiler, node->at, "an array may have at most %d keys",
			     MAX_KEYS);
	for (size_t i = 0; i < node->operand_count; i++)
		check_value(checker, node->operands[i], node->text);
}

static void check_defined(struct checker *checker, struct node *node,
			  const struct definition *definition)
{
	if (!definition_is_variable(definition)) {
		expand_inline(checker, node, definition);
		return;
	}
	check_keys(checker, node);
	bind_variable(checker, node, definition);
	if (node->type.kind == TYPE_STRING)
		reserve_string(checker, node);
}

void check_variable(struct checker *checker, struct node *node)
{
	const struct definition *definition = look_up(checker, node);
	int value;

	if (definition)
		check_defined(checker, node, definition);
	else if (library_constant(node->text, &value))
		node_become_integer(node, type_int(), value);
	else
		check_builtin_variable(checker, node);
}

void absorb_keys(struct node *node)
{
	node->kind = NODE_VARIABLE;
	node->text = node->operands[0]->text;
	node->operand_count--;
	memmove(node->operands, node->operands + 1, node->operand_count * sizeof(*node->operands));
}

static void check_character(struct checker *checker, struct node *node)
{
	struct node *base = node->operands[0];

	check_node(checker, base);
	if (base->type.is_pointer)
		compile_unsupported(checker->compiler, node->at, "pointers being followed ('[')");
	if (base->type.kind != TYPE_STRING)
		compile_fail(checker->compiler, node->at, "'[' needs an array or a string, not %s",
			     type_name(base->type));
	if (node->operand_count != 2)
		compile_fail(checker->compiler, node->at, "a string takes one index");
	check_integer(checker, node->operands[1], "[");
	bound_index(checker, &node->operands[1], checker->compiler->program->options.strsize);
	node->type = type_integer(1, true);
}

void check_index(struct checker *checker, struct node *node)
{
	struct node *base = node->operands[0];
	const struct definition *array =
		base->kind == NODE_VARIABLE ? look_up(checker, base) : NULL;

	if (array && (array->key_count || array->length)) {
		absorb_keys(node);
		check_defined(checker, node, array);
	} else {
		check_character(checker, node);
	}
}
