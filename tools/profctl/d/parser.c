// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "d/parser.h"

#include <string.h>

#include "d/unsupported.h"

struct token parser_advance(struct parser *parser)
{
	struct token token = parser->token;

	parser->token = lexer_next(&parser->lexer);
	return token;
}

bool parser_at(const struct parser *parser, const char *spelling)
{
	const struct token *token = &parser->token;

	return (token->kind == TOKEN_PUNCTUATOR || token->kind == TOKEN_NAME) &&
	       strcmp(token->text, spelling) == 0;
}

bool parser_accept(struct parser *parser, const char *spelling)
{
	if (!parser_at(parser, spelling))
		return false;
	parser_advance(parser);
	return true;
}

void parser_expect(struct parser *parser, const char *spelling)
{
	if (!parser_accept(parser, spelling))
		parser_fail(parser, compile_text(parser->compiler, "'%s'", spelling));
}

bool is_keyword(const char *word)
{
	return has_word("auto char const else enum extern if inline int long register restrict "
			"self short signed sizeof static string stringof this typedef unsigned "
			"void volatile",
			word);
}

struct token parse_identifier(struct parser *parser)
{
	const struct token *token = &parser->token;

	if (token->kind != TOKEN_NAME || is_keyword(token->text) || strchr(token->text, '`'))
		parser_fail(parser, "a name");
	unsupported_keyword(parser->compiler, token->at, token->text);
	return parser_advance(parser);
}

static const char *token_name(struct parser *parser)
{
	if (parser->token.kind == TOKEN_END)
		return "the end of the program";
	if (parser->token.kind == TOKEN_STRING)
		return "a string";
	return compile_text(parser->compiler, "'%s'", parser->token.text);
}

void parser_fail(struct parser *parser, const char *expected)
{
	compile_fail(parser->compiler, parser->token.at, "syntax error: expected %s before %s",
		     expected, token_name(parser));
}
