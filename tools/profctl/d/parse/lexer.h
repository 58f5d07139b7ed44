/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Text to tokens, with macros expanded and directives obeyed. */
#ifndef PROFCTL_D_PARSE_LEXER_H
#define PROFCTL_D_PARSE_LEXER_H

#include "d/compiler.h"

enum token_kind {
	TOKEN_END,
	TOKEN_INTEGER,
	TOKEN_STRING,
	TOKEN_NAME,
	TOKEN_AGGREGATION,
	TOKEN_PUNCTUATOR,
	TOKEN_DESCRIPTION,
	TOKEN_PREDICATE_END, /* a slash that cannot be a division */
};

struct token {
	enum token_kind kind;
	struct location at;
	const char *text; /* a string's value, or else the spelling */
	uint64_t integer;
	struct type type;
};

struct lexer {
	struct compiler *compiler;
	const struct source *source;
	const char *next;
};

void lexer_init(struct lexer *lexer, struct compiler *compiler, const struct source *source);

struct token lexer_next(struct lexer *lexer);

/* For where a probe description may start: there, "tick-1s" and "*" are single tokens. */
struct token lexer_next_description(struct lexer *lexer);

/* The text from which the next token will come. */
const char *lexer_peek(const struct lexer *lexer);

static inline struct location lexer_location(const struct lexer *lexer, const char *byte)
{
	return (struct location){ lexer->source, byte - lexer->source->text };
}

/* How many letters, digits and underscores the text starts with. */
size_t lexer_word_length(const char *text);

/* Parses all of the text, as C spells an integer. Returns 0, EINVAL, or ERANGE if it overflows. */
int literal_integer(const char *text, uint64_t *value, struct type *type);

/* Does nothing unless the character is invisible, or passes for one of D's own. */
void stray_reject_look_alike(const struct lexer *lexer, const char *character);

/* The lexer is at the dollar sign. */
void macro_read(struct lexer *lexer, struct token *token);

/* Reads up to end, and returns that text with its macros replaced by theirs. */
const char *macro_read_text(struct lexer *lexer, const char *end);

/* Whether the byte is a '#' with only blanks before it on its line. */
bool directive_starts(const struct lexer *lexer, const char *byte);

/* Takes the lexer from the '#' to the end of its line. Reading one twice does no harm. */
void directive_read(struct lexer *lexer);

#endif
