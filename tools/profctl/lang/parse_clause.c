// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The top level of a program: clauses, with their descriptions, predicates and statements. */
#include "lang/parser.h"

#include "lang/unsupported.h"

static void advance_to_description(struct parser *parser)
{
	parser->token = lexer_next_description(&parser->lexer);
}

static void parse_description(struct parser *parser, struct clause *clause)
{
	struct compiler *compiler = parser->compiler;
	struct token token = parser->token;

	if (token.kind != TOKEN_DESCRIPTION)
		parser_fail(parser, "a probe description");
	unsupported_keyword(compiler, token.at, token.text);
	if (is_type_word(token.text))
		compile_unsupported(compiler, token.at, "declarations");
	*arena_append(compiler->arena, clause->descriptions, clause->description_count) =
		(struct description){ .text = token.text, .at = token.at };
	parser_advance(parser);
}

static void parse_predicate(struct parser *parser, struct clause *clause)
{
	clause->predicate = parse_expression(parser);
	if (parser->token.kind != TOKEN_PREDICATE_END)
		parser_fail(parser, "the predicate's closing '/'");
	parser_advance(parser);
}

static void parse_statement(struct parser *parser, struct clause *clause)
{
	struct node *statement = parse_expression(parser);

	*arena_append(parser->compiler->arena, clause->statements, clause->statement_count) =
		statement;
	if (!parser_at(parser, ";") && !parser_at(parser, "}"))
		parser_fail(parser, "';' or '}'");
}

static void parse_body(struct parser *parser, struct clause *clause)
{
	parser_expect(parser, "{");
	while (!parser_at(parser, "}")) {
		if (parser->token.kind == TOKEN_END)
			parser_fail(parser, "'}'");
		if (!parser_accept(parser, ";"))
			parse_statement(parser, clause);
	}
	advance_to_description(parser);
}

static struct clause *parse_clause(struct parser *parser)
{
	struct clause *clause = arena_alloc(parser->compiler->arena, sizeof(*clause));

	parse_description(parser, clause);
	while (parser_at(parser, ",")) {
		advance_to_description(parser);
		parse_description(parser, clause);
	}
	if (parser_accept(parser, "/"))
		parse_predicate(parser, clause);
	if (parser->token.kind != TOKEN_END)
		parse_body(parser, clause);
	return clause;
}

void parse_source(struct compiler *compiler, const struct source *source)
{
	struct program *program = compiler->program;
	struct parser parser = { .compiler = compiler };

	lexer_init(&parser.lexer, compiler, source);
	advance_to_description(&parser);
	do {
		struct clause *clause = parse_clause(&parser);

		*arena_append(compiler->arena, program->clauses, program->clause_count) = clause;
		while (parser_at(&parser, ";"))
			advance_to_description(&parser);
	} while (parser.token.kind != TOKEN_END);
}
