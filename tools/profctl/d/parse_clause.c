// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The top level of a program: declarations, and clauses with their descriptions and predicates. */
#include "d/parser.h"

#include <string.h>

#include "d/unsupported.h"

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

static void parse_body(struct parser *parser, struct clause *clause)
{
	const struct node *block;

	parser_expect(parser, "{");
	block = parse_statements(parser);
	clause->statements = block->operands;
	clause->statement_count = block->operand_count;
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

/* As a description, "int*p" is one token, so a declaration's first word is read again. */
static bool reread_as_declaration(struct parser *parser)
{
	const struct token *token = &parser->token;
	size_t length = lexer_word_length(token->text);
	const char *word = arena_text(parser->compiler->arena, token->text, length);

	if (token->kind != TOKEN_DESCRIPTION || !starts_declaration(parser, word) ||
	    (token->text[length] && (token->text[length] != '*' || strchr(token->text, ':'))))
		return false;
	parser->lexer.next = parser->lexer.source->text + token->at.offset;
	parser_advance(parser);
	return true;
}

static void parse_item(struct parser *parser)
{
	struct program *program = parser->compiler->program;
	struct clause *clause;

	if (reread_as_declaration(parser)) {
		parse_declaration(parser);
		return;
	}
	clause = parse_clause(parser);
	*arena_append(parser->compiler->arena, program->clauses, program->clause_count) = clause;
}

void parse_source(struct compiler *compiler, const struct source *source)
{
	struct parser parser = { .compiler = compiler };

	lexer_init(&parser.lexer, compiler, source);
	advance_to_description(&parser);
	while (parser.token.kind != TOKEN_END) {
		parse_item(&parser);
		while (parser_at(&parser, ";"))
			advance_to_description(&parser);
	}
}
