// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "d/macro.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "d/literal.h"
#include "d/tags.h"

#define MAX_EXPANDED_BYTES 4096

struct reference {
	const char *name;
	struct location at;
	bool as_string;
};

/* A number ends at its last digit, so that "tick-$1s" works. */
static struct reference read_reference(struct lexer *lexer)
{
	struct reference reference = { .at = lexer_location(lexer, lexer->next) };
	size_t length;

	reference.as_string = lexer->next[1] == '$';
	lexer->next += reference.as_string ? 2 : 1;
	length = strspn(lexer->next, "0123456789");
	if (!length)
		length = lexer_word_length(lexer->next);
	reference.name = arena_text(lexer->compiler->arena, lexer->next, length);
	lexer->next += length;
	return reference;
}

static const char *argument_text(struct compiler *compiler, const struct reference *reference)
{
	const struct program_input *input = compiler->input;
	unsigned long number = strtoul(reference->name, NULL, 10);

	if (number == 0)
		return reference->at.source->path ?: input->command_name;
	if (number == input->argument_count)
		compiler->last_argument_used = true;
	if (number <= input->argument_count)
		return input->arguments[number - 1];
	if (!compiler->missing_argument) {
		compiler->missing_argument = reference->name;
		compiler->missing_at = reference->at;
	}
	return reference->as_string ? "" : "0";
}

static const char *named_text(struct compiler *compiler, const struct reference *reference)
{
	const struct program_input *input = compiler->input;

	for (size_t i = 0; i < input->macro_count; i++)
		if (strcmp(input->macros[i].name, reference->name) == 0)
			return compile_text(compiler, "%u", input->macros[i].value);
	if (strcmp(reference->name, "target") == 0)
		compile_fail(compiler, reference->at, "$target needs a process: use -c or -p");
	compile_fail(compiler, reference->at, "macro variable $%s is not defined", reference->name);
}

static const char *text_of(struct compiler *compiler, const struct reference *reference)
{
	if (isdigit((unsigned char)*reference->name))
		return argument_text(compiler, reference);
	return named_text(compiler, reference);
}

static bool become_integer(struct compiler *compiler, struct token *token)
{
	const char *text = token->text, *digits = text + (*text == '-' || *text == '+');
	const char *problem = literal_integer(digits, &token->integer, &token->type);

	if (problem && *digits && !digits[strspn(digits, "0123456789")])
		compile_fail(compiler, token->at, "macro argument %s %s", text, problem);
	if (!problem && *text == '-')
		token->integer = -token->integer;
	return !problem;
}

static bool is_name(const char *text)
{
	return *text && !isdigit((unsigned char)*text) && !text[lexer_word_length(text)];
}

void macro_read(struct lexer *lexer, struct token *token)
{
	struct reference reference = read_reference(lexer);

	token->text = text_of(lexer->compiler, &reference);
	token->kind = TOKEN_STRING;
	if (reference.as_string)
		return;
	if (become_integer(lexer->compiler, token))
		token->kind = TOKEN_INTEGER;
	else if (is_name(token->text))
		token->kind = TOKEN_NAME;
}

/* The next macro's text, or else the plain text before it. */
static const char *read_piece(struct lexer *lexer, const char *end)
{
	const char *start = lexer->next;

	if (*start == '$') {
		struct reference reference = read_reference(lexer);

		return text_of(lexer->compiler, &reference);
	}
	lexer->next = memchr(start, '$', end - start) ?: end;
	return arena_text(lexer->compiler->arena, start, lexer->next - start);
}

const char *macro_read_text(struct lexer *lexer, const char *end)
{
	struct location at = lexer_location(lexer, lexer->next);
	char text[MAX_EXPANDED_BYTES];
	size_t length = 0;

	while (lexer->next < end) {
		const char *piece = read_piece(lexer, end);

		if (strlen(piece) >= sizeof(text) - length)
			compile_fail(lexer->compiler, at,
				     "probe description or option is over %zu bytes long",
				     sizeof(text) - 1);
		length = stpcpy(text + length, piece) - text;
	}
	return arena_text(lexer->compiler->arena, text, length);
}

void macro_reject_missing(struct compiler *compiler)
{
	if (compiler->missing_argument && !compiler->program->options.defaultargs)
		compile_fail(compiler, compiler->missing_at, "macro argument $%s is not defined",
			     compiler->missing_argument);
}

void macro_reject_extraneous(struct compiler *compiler)
{
	const struct program *program = compiler->program;
	size_t count = compiler->input->argument_count;
	const char *why;

	macro_reject_missing(compiler);
	if (!count || !program->source_count || compiler->last_argument_used ||
	    program->options.argref)
		return;
	why = compile_text(
		compiler,
		"extraneous argument '%s' ($%zu is not referenced); to profile a command, quote it after -c",
		compiler->input->arguments[count - 1], count);
	why = tags_mark_error(compiler, why);
	compile_abort(compiler, source_rejected(&program->sources[program->source_count - 1], why));
}
