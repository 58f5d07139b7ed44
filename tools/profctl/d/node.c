// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "d/node.h"

#include "d/compiler.h"

struct node *node_create(struct compiler *compiler, enum node_kind kind, struct location at)
{
	struct node *node = arena_alloc(compiler->arena, sizeof(*node));

	node->kind = kind;
	node->at = at;
	return node;
}

void node_add_operand(struct compiler *compiler, struct node *node, struct node *operand)
{
	*arena_append(compiler->arena, node->operands, node->operand_count) = operand;
	if (node->height <= operand->height)
		node->height = operand->height + 1;
	compile_limit_nesting(compiler, node->at, node->height);
}

void node_become_integer(struct node *node, struct type type, uint64_t value)
{
	*node = (struct node){
		.kind = NODE_INTEGER,
		.type = type,
		.integer = value,
		.at = node->at,
	};
}

struct node *node_create_integer(struct compiler *compiler, struct location at, int value)
{
	struct node *node = node_create(compiler, NODE_INTEGER, at);

	node_become_integer(node, type_int(), value);
	return node;
}

void node_visit(struct node *node, void (*visit)(struct node *, void *), void *context)
{
	if (!node)
		return;
	for (size_t i = 0; i < node->operand_count; i++)
		node_visit(node->operands[i], visit, context);
	visit(node, context);
}
