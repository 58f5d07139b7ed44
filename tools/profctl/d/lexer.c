// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "d/lexer.h"

#include <ctype.h>
#include <string.h>

#include "base/memory.h"
#include "d/directive.h"
#include "d/literal.h"
#include "d/macro.h"
#include "d/stray.h"

/* The longest come first. */
static const char *const punctuators[] = {
	"<<=", ">>=", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "^^", "++",
	"--",  "->",  "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "+",  "-",
	"*",   "/",   "%",  "&",  "|",	"^",  "~",  "!",  "<",	">",  "=",  "?",
	":",   ";",   ",",  ".",  "(",	")",  "[",  "]",  "{",	"}",
};

static bool starts_with(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

void lexer_init(struct lexer *lexer, struct compiler *compiler, const struct source *source)
{
	*lexer = (struct lexer){ .compiler = compiler, .source = source, .next = source->text };
	if (starts_with(lexer->next, "#!"))
		lexer->next = strchrnul(lexer->next, '\n');
}

size_t lexer_word_length(const char *text)
{
	size_t length = 0;

	while (isalnum((unsigned char)text[length]) || text[length] == '_')
		length++;
	return length;
}

static const char *past_comment(const struct lexer *lexer, const char *start)
{
	for (const char *byte = start + 2; *byte; byte++) {
		if (byte[0] == '*' && byte[1] == '/')
			return byte + 2;
		if (byte[0] == '/' && byte[1] == '*')
			compile_fail(lexer->compiler, lexer_location(lexer, byte),
				     "/* inside a comment: comments do not nest");
	}
	compile_fail(lexer->compiler, lexer_location(lexer, start), "comment has no end");
}

static const char *past_blanks(const struct lexer *lexer, const char *text)
{
	for (;;) {
		if (isspace((unsigned char)*text))
			text++;
		else if (starts_with(text, "\\\n"))
			text += 2;
		else if (starts_with(text, "//"))
			text = strchrnul(text, '\n');
		else if (starts_with(text, "/*"))
			text = past_comment(lexer, text);
		else
			return text;
	}
}

const char *lexer_peek(const struct lexer *lexer)
{
	return past_blanks(lexer, lexer->next);
}

static void take(struct lexer *lexer, struct token *token, enum token_kind kind, size_t length)
{
	token->kind = kind;
	token->text = arena_text(lexer->compiler->arena, lexer->next, length);
	lexer->next += length;
}

/* No operand starts with any of these, so a slash before one closes a predicate. */
static bool ends_predicate(const struct lexer *lexer)
{
	const char *following = past_blanks(lexer, lexer->next + 1);

	while (directive_starts(lexer, following))
		following = past_blanks(lexer, strchrnul(following, '\n'));
	return *following == '{' || *following == ';' || *following == '\0';
}

static void read_punctuator(struct lexer *lexer, struct token *token)
{
	bool closes = *lexer->next == '/' && ends_predicate(lexer);

	for (size_t i = 0; i < ARRAY_SIZE(punctuators); i++) {
		if (*lexer->next != *punctuators[i] || !starts_with(lexer->next, punctuators[i]))
			continue;
		token->kind = closes ? TOKEN_PREDICATE_END : TOKEN_PUNCTUATOR;
		token->text = punctuators[i];
		lexer->next += strlen(punctuators[i]);
		return;
	}
	stray_reject(lexer, lexer->next);
}

static void read_number(struct lexer *lexer, struct token *token)
{
	const char *problem;

	take(lexer, token, TOKEN_INTEGER, lexer_word_length(lexer->next));
	if (*lexer->next == '.')
		compile_unsupported(lexer->compiler, token->at, "floating-point numbers");
	problem = literal_integer(token->text, &token->integer, &token->type);
	if (problem)
		compile_fail(lexer->compiler, token->at, "%s %s", token->text, problem);
}

/* A kernel symbol, as in `name or module`name, is one name. */
static size_t name_length(const char *text)
{
	size_t length = lexer_word_length(text);

	while (text[length] == '`')
		length += 1 + lexer_word_length(text + length + 1);
	return length;
}

static struct token start_token(struct lexer *lexer)
{
	lexer->next = past_blanks(lexer, lexer->next);
	while (directive_starts(lexer, lexer->next)) {
		directive_read(lexer);
		lexer->next = past_blanks(lexer, lexer->next);
	}
	return (struct token){ .at = lexer_location(lexer, lexer->next), .text = "" };
}

struct token lexer_next(struct lexer *lexer)
{
	const char *previous_end = lexer->next;
	struct token token = start_token(lexer);
	unsigned char first = *lexer->next;

	if (first == '.' && isdigit((unsigned char)lexer->next[1]))
		compile_unsupported(lexer->compiler, token.at, "floating-point numbers");
	/* What is missing at the end belongs after the last token, not on some blank line. */
	if (!first)
		token.at = lexer_location(lexer, previous_end);
	else if (isdigit(first))
		read_number(lexer, &token);
	else if (isalpha(first) || first == '_' || first == '`')
		take(lexer, &token, TOKEN_NAME, name_length(lexer->next));
	else if (first == '@')
		take(lexer, &token, TOKEN_AGGREGATION, 1 + lexer_word_length(lexer->next + 1));
	else if (first == '"')
		literal_read_string(lexer, &token);
	else if (first == '\'')
		literal_read_character(lexer, &token);
	else if (first == '$')
		macro_read(lexer, &token);
	else
		read_punctuator(lexer, &token);
	return token;
}

static size_t description_length(const char *text)
{
	size_t length = 0;

	while (isalnum((unsigned char)text[length]) ||
	       (text[length] && strchr("_-+.:$*?[]!\\", text[length]) &&
		!starts_with(text + length, "\\\n")))
		length++;
	return length;
}

struct token lexer_next_description(struct lexer *lexer)
{
	const char *previous_end = lexer->next;
	struct token token = start_token(lexer);
	size_t length = description_length(lexer->next);

	if (!length) {
		lexer->next = previous_end;
		return lexer_next(lexer);
	}
	token.kind = TOKEN_DESCRIPTION;
	token.text = macro_read_text(lexer, lexer->next + length);
	return token;
}
