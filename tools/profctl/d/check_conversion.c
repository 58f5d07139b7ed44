// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Casts, stringof and sizeof, and what may be assigned to what. */
#include "d/checker.h"

#include <string.h>

static bool is_null(const struct node *node)
{
	return node->kind == NODE_INTEGER && !node->integer;
}

void null_to_string(struct node *node)
{
	if (is_null(node))
		*node = (struct node){
			.kind = NODE_STRING, .type = STRING_TYPE, .text = "", .at = node->at
		};
}

bool is_assignable(struct node *value, struct type type)
{
	if (type.kind == TYPE_STRING)
		null_to_string(value);
	return type_matches(value->type, type) &&
	       (value->type.is_pointer == type.is_pointer || is_null(value));
}

static void cast_to_string(struct checker *checker, struct node *node)
{
	struct node *operand = node->operands[0];

	check_value(checker, operand, node->text);
	null_to_string(operand);
	if (operand->type.kind == TYPE_INTEGER)
		compile_unsupported(
			checker->compiler, node->at,
			"reading memory, as in making a string of an address; an argument's is copyinstr(argN)");
	if (operand->type.kind != TYPE_STRING)
		compile_fail(checker->compiler, node->at, "'%s' cannot make a string of %s",
			     node->text, type_name(operand->type));
	*node = *operand;
}

static void cast_to_void(struct checker *checker, struct node *node)
{
	check_node(checker, node->operands[0]);
	node->kind = NODE_SEQUENCE;
	node_add_operand(checker->compiler, node,
			 node_create_integer(checker->compiler, node->at, 0));
}

static void cast_to_integer(struct checker *checker, struct node *node)
{
	check_integer(checker, node->operands[0], node->text);
	if (node->operands[0]->kind == NODE_INTEGER)
		node_become_integer(node, node->type,
				    type_wrap(node->type, node->operands[0]->integer));
}

void check_cast(struct checker *checker, struct node *node)
{
	if (node->type.kind == TYPE_STRING)
		cast_to_string(checker, node);
	else if (node->type.kind == TYPE_VOID)
		cast_to_void(checker, node);
	else
		cast_to_integer(checker, node);
}

static uint64_t size_of_type(struct checker *checker, struct location at, struct type type)
{
	if (type.kind == TYPE_STRING)
		return checker->compiler->program->options.strsize;
	if (type.kind != TYPE_INTEGER)
		compile_fail(checker->compiler, at, "'sizeof' needs an integer or a string, not %s",
			     type.kind == TYPE_VOID ? "void" : type_name(type));
	return type.size;
}

static uint64_t size_of_value(struct checker *checker, struct node *node)
{
	const struct definition *array = NULL;

	if (node->kind == NODE_STRING)
		return strlen(node->text) + 1;
	if (node->kind == NODE_VARIABLE)
		array = names_find(&checker->compiler->definitions, node->text);
	if (array && array->length)
		return array->length * size_of_type(checker, node->at, array->type);
	check_node(checker, node);
	return size_of_type(checker, node->at, node->type);
}

void check_sizeof(struct checker *checker, struct node *node)
{
	uint64_t size = node->operand_count ? size_of_value(checker, node->operands[0]) :
					      size_of_type(checker, node->at, node->operand_type);

	node_become_integer(node, type_integer(8, false), size);
}
