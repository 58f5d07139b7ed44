// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Inlines. Checking changes a tree, so each use gets a copy of its own. */
#include "d/checker.h"

#include <string.h>

#define MAX_EXPANDED_BYTES (64 << 20)

struct expansion {
	struct checker *checker;
	const struct node *use;
	const struct definition *definition; /* NULL within an argument */
};

static struct node *copy_tree(struct expansion expansion, const struct node *node);

static void charge(const struct expansion *expansion, const struct node *node)
{
	struct checker *checker = expansion->checker;

	checker->expanded_bytes += sizeof(*node) + (node->text ? strlen(node->text) : 0);
	if (checker->expanded_bytes > MAX_EXPANDED_BYTES)
		compile_fail(checker->compiler, expansion->use->at,
			     "the program's inlines expand to over %d MB",
			     MAX_EXPANDED_BYTES >> 20);
}

static struct node *converted(const struct expansion *expansion, struct node *node,
			      struct type type)
{
	struct compiler *compiler = expansion->checker->compiler;
	struct node *cast = node_create(compiler, NODE_CAST, node->at);

	cast->text = expansion->use->text;
	cast->type = type;
	node_add_operand(compiler, cast, node);
	return cast;
}

static struct node *retyped(const struct expansion *expansion, struct node *node, struct type type)
{
	struct node *cast;

	if (node->kind == NODE_INTEGER) {
		node->type = type;
		return node;
	}
	cast = converted(expansion, node, type);
	cast->keeps_value = true;
	cast->has_effects = node->has_effects;
	return cast;
}

static struct node *copy_argument(struct expansion expansion, size_t index)
{
	struct type type = expansion.definition->keys[index].type;

	expansion.definition = NULL;
	return converted(&expansion, copy_tree(expansion, expansion.use->operands[index]), type);
}

static struct node *copy_tree(struct expansion expansion, const struct node *node)
{
	struct compiler *compiler = expansion.checker->compiler;
	struct node *copy;
	size_t index;

	charge(&expansion, node);
	if (node->kind == NODE_VARIABLE && expansion.definition &&
	    is_parameter(expansion.definition, node->text, &index))
		return copy_argument(expansion, index);
	copy = node_create(compiler, node->kind, node->at);
	*copy = *node;
	copy->operands = NULL;
	copy->operand_count = 0;
	for (size_t i = 0; i < node->operand_count; i++)
		node_add_operand(compiler, copy, copy_tree(expansion, node->operands[i]));
	return copy;
}

static void check_as(struct checker *checker, struct node *node, struct type type, const char *name)
{
	check_node(checker, node);
	if (!is_assignable(node, type))
		compile_fail(checker->compiler, node->at, "'%s' needs %s, not %s", name,
			     type_name(type), type_name(node->type));
}

/* The value may never use an argument, so each is checked apart from it. */
static void check_arguments(struct checker *checker, const struct node *use,
			    const struct definition *definition)
{
	const struct expansion plain = { checker, use, NULL };

	check_key_count(checker, use, definition->key_count);
	for (size_t i = 0; i < use->operand_count; i++)
		check_as(checker, copy_tree(plain, use->operands[i]), definition->keys[i].type,
			 use->text);
}

void expand_inline(struct checker *checker, struct node *node, const struct definition *definition)
{
	const struct expansion expansion = { checker, node, definition };
	struct location at = node->at;
	struct node *value;

	check_arguments(checker, node, definition);
	value = copy_tree(expansion, definition->value);
	check_as(checker, value, definition->type, node->text);
	if (value->type.kind == TYPE_INTEGER && !type_equals(value->type, definition->type))
		value = retyped(&expansion, value, definition->type);
	*node = *value;
	node->at = at;
}

/* A value that is not constant, so that nothing is folded that a real argument would spare. */
static struct node *any_argument(struct compiler *compiler, struct location at, struct type type)
{
	struct node *node = node_create(compiler, NODE_LOAD, at);

	node->type = type;
	return node;
}

static void check_alone(struct checker *checker, const struct definition *definition)
{
	struct compiler *compiler = checker->compiler;
	struct node *use = node_create(compiler, NODE_VARIABLE, definition->at);

	use->text = definition->name;
	for (size_t i = 0; i < definition->key_count; i++)
		node_add_operand(compiler, use,
				 any_argument(compiler, use->at, definition->keys[i].type));
	expand_inline(checker, use, definition);
}

void check_inlines(struct checker *checker)
{
	const struct compiler *compiler = checker->compiler;

	for (size_t i = 0; i < compiler->declaration_count; i++)
		if (compiler->declarations[i]->kind == DEFINED_INLINE)
			check_alone(checker, compiler->declarations[i]);
}
