// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Primary expressions, and the operators that bind to one operand. */
#include "lang/parser.h"

#include "base/memory.h"
#include "lang/unsupported.h"

#define MAX_MEMBERS 8

struct refusal {
	const char *spelling;
	const char *construct;
};

static const struct refusal refused_prefixes[] = {
	{ "*", "pointers" },
	{ "&", "pointers" },
	{ "++", "variables, so '++' has nothing to change" },
	{ "--", "variables, so '--' has nothing to change" },
	{ NULL },
};

static const struct refusal refused_suffixes[] = {
	{ "[", "arrays" },
	{ "->", "struct members" },
	{ ".", "struct members" },
	{ "++", "variables, so '++' has nothing to change" },
	{ "--", "variables, so '--' has nothing to change" },
	{ NULL },
};

/* Each is a binary operator with a constant on its left: -x is 0 - x, and ~x is -1 ^ x. */
static const struct arithmetic_prefix {
	const char *spelling;
	enum operator_id op;
	int64_t left;
} arithmetic_prefixes[] = {
	{ "+", OP_ADD, 0 },
	{ "-", OP_SUBTRACT, 0 },
	{ "~", OP_XOR, -1 },
};

static void refuse(struct parser *parser, const struct refusal *refusal)
{
	for (; refusal->spelling; refusal++)
		if (parser_at(parser, refusal->spelling))
			compile_unsupported(parser->compiler, parser->token.at, refusal->construct);
}

static struct node *take_node(struct parser *parser, enum node_kind kind)
{
	struct token token = parser_advance(parser);
	struct node *node = node_create(parser->compiler, kind, token.at);

	node->text = token.text;
	node->integer = token.integer;
	node->type = token.type;
	return node;
}

static void parse_list(struct parser *parser, struct node *node, const char *closer)
{
	do
		node_add_operand(parser->compiler, node, parse_assignment(parser));
	while (parser_accept(parser, ","));
	parser_expect(parser, closer);
}

/* No pointer is ever followed, so a chain of members is just a longer name. */
static void parse_members(struct parser *parser, struct node *node)
{
	for (unsigned int count = 1; parser_accept(parser, "->"); count++) {
		if (parser->token.kind != TOKEN_NAME)
			parser_fail(parser, "a name");
		if (count > MAX_MEMBERS)
			compile_unsupported(parser->compiler, node->at, "struct members");
		node->text = compile_text(parser->compiler, "%s->%s", node->text,
					  parser_advance(parser).text);
	}
}

static struct node *parse_name(struct parser *parser)
{
	struct node *node;

	unsupported_keyword(parser->compiler, parser->token.at, parser->token.text);
	if (is_type_word(parser->token.text))
		compile_unsupported(parser->compiler, parser->token.at, "declarations");
	node = take_node(parser, NODE_VARIABLE);
	parse_members(parser, node);
	if (!parser_accept(parser, "("))
		return node;
	node->kind = NODE_CALL;
	if (!parser_accept(parser, ")"))
		parse_list(parser, node, ")");
	return node;
}

static struct node *parse_aggregation(struct parser *parser)
{
	struct node *node = take_node(parser, NODE_AGGREGATION);

	if (parser_accept(parser, "["))
		parse_list(parser, node, "]");
	return node;
}

static struct node *parse_primary(struct parser *parser)
{
	switch (parser->token.kind) {
	case TOKEN_INTEGER:
		return take_node(parser, NODE_INTEGER);
	case TOKEN_STRING:
		return take_node(parser, NODE_STRING);
	case TOKEN_NAME:
		return parse_name(parser);
	case TOKEN_AGGREGATION:
		return parse_aggregation(parser);
	default:
		refuse(parser, refused_prefixes);
		parser_fail(parser, "an expression");
	}
}

static bool at_type(const struct parser *parser)
{
	return parser->token.kind == TOKEN_NAME && is_type_word(parser->token.text);
}

static struct node *close_parenthesis(struct parser *parser, struct node *node)
{
	parser_expect(parser, ")");
	return node;
}

static struct node *with_operand(struct parser *parser, struct node *node)
{
	node_add_operand(parser->compiler, node, parse_unary(parser));
	return node;
}

static struct node *parse_cast(struct parser *parser)
{
	struct node *node = node_create(parser->compiler, NODE_CAST, parser->token.at);

	node->text = "cast";
	node->type = parse_type(parser);
	return with_operand(parser, close_parenthesis(parser, node));
}

static struct node *parse_sizeof(struct parser *parser)
{
	struct node *node = take_node(parser, NODE_SIZEOF);

	if (!parser_accept(parser, "("))
		return with_operand(parser, node);
	if (at_type(parser))
		node->operand_type = parse_type(parser);
	else
		node_add_operand(parser->compiler, node, parse_expression(parser));
	return close_parenthesis(parser, node);
}

static struct node *parse_arithmetic(struct parser *parser, const struct arithmetic_prefix *prefix)
{
	struct node *node = take_node(parser, NODE_BINARY);
	struct node *left = node_create(parser->compiler, NODE_INTEGER, node->at);

	node_become_integer(left, type_int(), prefix->left);
	node->op = prefix->op;
	node_add_operand(parser->compiler, node, left);
	return with_operand(parser, node);
}

static struct node *parse_prefixed(struct parser *parser)
{
	for (size_t i = 0; i < ARRAY_SIZE(arithmetic_prefixes); i++)
		if (parser_at(parser, arithmetic_prefixes[i].spelling))
			return parse_arithmetic(parser, &arithmetic_prefixes[i]);
	if (parser_at(parser, "!"))
		return with_operand(parser, take_node(parser, NODE_NOT));
	if (parser_at(parser, "sizeof"))
		return parse_sizeof(parser);
	if (!parser_accept(parser, "("))
		return parse_primary(parser);
	if (at_type(parser))
		return parse_cast(parser);
	return close_parenthesis(parser, parse_expression(parser));
}

struct node *parse_unary(struct parser *parser)
{
	struct node *node;

	compile_limit_nesting(parser->compiler, parser->token.at, ++parser->depth);
	node = parse_prefixed(parser);
	refuse(parser, refused_suffixes);
	parser->depth--;
	return node;
}
