// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Infix operators, by precedence climbing. */
#include "d/parser.h"

#include "base/memory.h"

enum precedence {
	SEQUENCE = 1,
	ASSIGNMENT,
	CONDITIONAL,
	LOGICAL_OR,
	LOGICAL_XOR,
	LOGICAL_AND,
	BITWISE_OR,
	BITWISE_XOR,
	BITWISE_AND,
	EQUALITY,
	RELATIONAL,
	SHIFT,
	ADDITIVE,
	MULTIPLICATIVE,
};

#define BINARY(id) .kind = NODE_BINARY, .op = (id)
#define COMPOUND(id) ASSIGNMENT, .kind = NODE_ASSIGN, .op = (id)

static const struct infix {
	const char *spelling;
	enum precedence precedence;
	enum node_kind kind;
	enum operator_id op;
} infixes[] = {
	{ ",", SEQUENCE, .kind = NODE_SEQUENCE },
	{ "=", ASSIGNMENT, .kind = NODE_ASSIGN },
	{ "+=", COMPOUND(OP_ADD) },
	{ "-=", COMPOUND(OP_SUBTRACT) },
	{ "*=", COMPOUND(OP_MULTIPLY) },
	{ "/=", COMPOUND(OP_DIVIDE) },
	{ "%=", COMPOUND(OP_REMAINDER) },
	{ "&=", COMPOUND(OP_AND) },
	{ "|=", COMPOUND(OP_OR) },
	{ "^=", COMPOUND(OP_XOR) },
	{ "<<=", COMPOUND(OP_SHIFT_LEFT) },
	{ ">>=", COMPOUND(OP_SHIFT_RIGHT) },
	{ "?", CONDITIONAL, .kind = NODE_CONDITIONAL },
	{ "||", LOGICAL_OR, .kind = NODE_OR },
	{ "^^", LOGICAL_XOR, BINARY(OP_LOGICAL_XOR) },
	{ "&&", LOGICAL_AND, .kind = NODE_AND },
	{ "|", BITWISE_OR, BINARY(OP_OR) },
	{ "^", BITWISE_XOR, BINARY(OP_XOR) },
	{ "&", BITWISE_AND, BINARY(OP_AND) },
	{ "==", EQUALITY, BINARY(OP_EQUAL) },
	{ "!=", EQUALITY, BINARY(OP_NOT_EQUAL) },
	{ "<", RELATIONAL, BINARY(OP_LESS) },
	{ "<=", RELATIONAL, BINARY(OP_LESS_EQUAL) },
	{ ">", RELATIONAL, BINARY(OP_GREATER) },
	{ ">=", RELATIONAL, BINARY(OP_GREATER_EQUAL) },
	{ "<<", SHIFT, BINARY(OP_SHIFT_LEFT) },
	{ ">>", SHIFT, BINARY(OP_SHIFT_RIGHT) },
	{ "+", ADDITIVE, BINARY(OP_ADD) },
	{ "-", ADDITIVE, BINARY(OP_SUBTRACT) },
	{ "*", MULTIPLICATIVE, BINARY(OP_MULTIPLY) },
	{ "/", MULTIPLICATIVE, BINARY(OP_DIVIDE) },
	{ "%", MULTIPLICATIVE, BINARY(OP_REMAINDER) },
};

static struct node *parse_from(struct parser *parser, enum precedence least);

static const struct infix *next_infix(const struct parser *parser)
{
	for (size_t i = 0; i < ARRAY_SIZE(infixes); i++)
		if (parser_at(parser, infixes[i].spelling))
			return &infixes[i];
	return NULL;
}

static struct node *parse_right(struct parser *parser, const struct infix *infix)
{
	bool groups_rightward = infix->precedence == ASSIGNMENT || infix->precedence == CONDITIONAL;

	return parse_from(parser, infix->precedence + !groups_rightward);
}

static struct node *parse_infix(struct parser *parser, const struct infix *infix, struct node *left)
{
	struct node *node = node_create(parser->compiler, infix->kind, parser_advance(parser).at);

	node->op = infix->op;
	node->text = infix->spelling;
	node_add_operand(parser->compiler, node, left);
	compile_limit_nesting(parser->compiler, node->at, ++parser->depth);
	if (infix->kind == NODE_CONDITIONAL) {
		node_add_operand(parser->compiler, node, parse_expression(parser));
		parser_expect(parser, ":");
	}
	node_add_operand(parser->compiler, node, parse_right(parser, infix));
	parser->depth--;
	return node;
}

static struct node *parse_from(struct parser *parser, enum precedence least)
{
	struct node *node = parse_unary(parser);
	const struct infix *infix;

	while ((infix = next_infix(parser)) && infix->precedence >= least)
		node = parse_infix(parser, infix, node);
	return node;
}

struct node *parse_expression(struct parser *parser)
{
	return parse_from(parser, SEQUENCE);
}

struct node *parse_assignment(struct parser *parser)
{
	return parse_from(parser, ASSIGNMENT);
}
