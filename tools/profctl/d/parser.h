/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Recursive descent with one token of lookahead, shared by the parse_*.c files. */
#ifndef PROFCTL_D_PARSER_H
#define PROFCTL_D_PARSER_H

#include "d/lexer.h"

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

/* Parses statements up to a closing brace, which it leaves. They are the block's operands. */
struct node *parse_statements(struct parser *parser);

/* Takes a name that is no keyword. */
struct token parse_identifier(struct parser *parser);

bool is_keyword(const char *word);
bool is_type_word(const struct parser *parser, const char *word);
bool parser_at_type(const struct parser *parser);

/* Not every DTrace has types such as s32, so a script may take the name for a value. */
void hide_library_type(struct compiler *compiler, const char *name);

/* A type is a base, which several declarators may share, and then any stars. */
struct type parse_base_type(struct parser *parser);
struct type parse_stars(struct parser *parser, struct type base);
struct type parse_type(struct parser *parser);

bool starts_declaration(const struct parser *parser, const char *word);

/* Leaves the closing semicolon, since a probe description may follow it. */
void parse_declaration(struct parser *parser);

/* From after the word "enum". */
void parse_enum(struct parser *parser);

#endif
