/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Recursive descent with one token of lookahead, shared by the parse_*.c files. */
#ifndef PROFCTL_LANG_PARSER_H
#define PROFCTL_LANG_PARSER_H

#include "lang/lexer.h"

struct parser {
	struct compiler *compiler;
	struct lexer lexer;
	struct token token; /* the next one to be parsed */
	unsigned int depth;
};

/* Returns the token that it steps over. */
struct token parser_advance(struct parser *parser);

/* These take the spelling of a punctuator or a keyword. */
bool parser_at(const struct parser *parser, const char *spelling);
bool parser_accept(struct parser *parser, const char *spelling);
void parser_expect(struct parser *parser, const char *spelling);

never_returns void parser_fail(struct parser *parser, const char *expected);

struct node *parse_expression(struct parser *parser);

/* An expression with no comma operator at its top. */
struct node *parse_assignment(struct parser *parser);

/* An expression with no binary operator at its top. */
struct node *parse_unary(struct parser *parser);

bool is_type_word(const char *word);
struct type parse_type(struct parser *parser);

#endif
