// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The statements of a clause: expressions, and if with its blocks. */
#include "d/parser.h"

static void parse_statement(struct parser *parser, struct node *block);

static struct node *empty_block(struct parser *parser)
{
	return node_create(parser->compiler, NODE_BLOCK, parser->token.at);
}

static struct node *parse_branch(struct parser *parser)
{
	struct node *block;

	if (parser_accept(parser, "{")) {
		block = parse_statements(parser);
		parser_advance(parser);
	} else {
		block = empty_block(parser);
		parse_statement(parser, block);
	}
	return block;
}

static struct node *parse_if(struct parser *parser)
{
	struct compiler *compiler = parser->compiler;
	struct node *node = node_create(compiler, NODE_IF, parser_advance(parser).at);

	compile_limit_nesting(compiler, node->at, ++parser->depth);
	parser_expect(parser, "(");
	node_add_operand(compiler, node, parse_expression(parser));
	parser_expect(parser, ")");
	node_add_operand(compiler, node, parse_branch(parser));
	node_add_operand(compiler, node,
			 parser_accept(parser, "else") ? parse_branch(parser) :
							 empty_block(parser));
	parser->depth--;
	return node;
}

static bool at_declaration(const struct parser *parser)
{
	return parser->token.kind == TOKEN_NAME && starts_declaration(parser, parser->token.text) &&
	       lexer_word_length(lexer_peek(&parser->lexer));
}

static void parse_statement(struct parser *parser, struct node *block)
{
	if (at_declaration(parser))
		compile_fail(parser->compiler, parser->token.at,
			     "syntax error: declarations belong outside clauses");
	if (parser_at(parser, "if")) {
		node_add_operand(parser->compiler, block, parse_if(parser));
	} else if (!parser_accept(parser, ";")) {
		node_add_operand(parser->compiler, block, parse_expression(parser));
		if (!parser_accept(parser, ";") && !parser_at(parser, "}"))
			parser_fail(parser, "';' or '}'");
	}
}

struct node *parse_statements(struct parser *parser)
{
	struct node *block = empty_block(parser);

	while (!parser_at(parser, "}")) {
		if (parser->token.kind == TOKEN_END)
			parser_fail(parser, "'}'");
		parse_statement(parser, block);
	}
	return block;
}
