// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Macro variables such as $1 and $target, and the lines that start with '#'. */
#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "d/compiler.h"
#include "d/parse/lexer.h"

#define MAX_EXPANDED_BYTES 4096

struct reference {
	const char *name;
	struct location at;
	bool as_string;
};

/* The name of a numbered macro ends at its last digit, so that "tick-$1s" works. */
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
		compile_fail_as(compiler, "D_MACRO_UNDEF", reference->at,
				"$target needs a process: use -c or -p");
	compile_fail_as(compiler, "D_MACRO_UNDEF", reference->at,
			"macro variable $%s is not defined", reference->name);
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
	int problem = literal_integer(digits, &token->integer, &token->type);

	if (problem && *digits && !digits[strspn(digits, "0123456789")])
		compile_fail_as(compiler, problem == ERANGE ? "D_MACRO_OFLOW" : UNTAGGED, token->at,
				"macro argument %s %s", text,
				problem == ERANGE ? "does not fit in 64 bits" :
						    "is not a valid integer");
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

/* Returns the plain text up to the next macro, or that macro's text if it comes first. */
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

/* Fails if an argument that was not given has been used so far, unless defaultargs is set. */
static void macro_reject_missing(struct compiler *compiler)
{
	if (compiler->missing_argument && !compiler->program->options.defaultargs)
		compile_fail_as(compiler, "D_MACRO_UNDEF", compiler->missing_at,
				"macro argument $%s is not defined", compiler->missing_argument);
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
	why = compile_tagged(compiler, "D_MACRO_UNUSED", why);
	compile_abort(compiler, source_rejected(&program->sources[program->source_count - 1], why));
}

#define BLANKS " \t\f\v"

bool directive_starts(const struct lexer *lexer, const char *byte)
{
	if (*byte != '#')
		return false;
	while (byte > lexer->source->text && strchr(BLANKS, byte[-1]))
		byte--;
	return byte == lexer->source->text || byte[-1] == '\n';
}

static struct location here(const struct lexer *lexer)
{
	return lexer_location(lexer, lexer->next);
}

static void skip_comment(struct lexer *lexer)
{
	const char *star = strchr(lexer->next + 2, '*');

	while (star && star[1] != '/')
		star = strchr(star + 1, '*');
	if (!star)
		compile_fail(lexer->compiler, here(lexer), "comment has no end");
	lexer->next = star + 2;
}

/* Stays on the directive's line. Returns whether a word follows. */
static bool find_word(struct lexer *lexer)
{
	for (;;) {
		lexer->next += strspn(lexer->next, BLANKS);
		if (strncmp(lexer->next, "\\\n", 2) == 0)
			lexer->next += 2;
		else if (strncmp(lexer->next, "//", 2) == 0)
			lexer->next = strchrnul(lexer->next, '\n');
		else if (strncmp(lexer->next, "/*", 2) == 0)
			skip_comment(lexer);
		else
			return *lexer->next && *lexer->next != '\n';
	}
}

static const char *word_end(const char *text)
{
	bool quoted = false;

	for (; *text && *text != '\n'; text++) {
		quoted ^= *text == '"';
		if (!quoted && (strchr(BLANKS, *text) || strncmp(text, "\\\n", 2) == 0 ||
				strncmp(text, "/*", 2) == 0 || strncmp(text, "//", 2) == 0))
			break;
	}
	return text;
}

/*
 * As find_word(), but refuses look-alike characters. With a no-break space in it, one of D's
 * pragmas would pass for another tool's, and be ignored.
 */
static bool find_plain_word(struct lexer *lexer)
{
	bool found = find_word(lexer);

	stray_reject_look_alike(lexer, lexer->next);
	return found;
}

static bool accept_word(struct lexer *lexer, const char *word)
{
	size_t length = strlen(word);

	if (!find_plain_word(lexer) || lexer_word_length(lexer->next) != length ||
	    strncmp(lexer->next, word, length) != 0)
		return false;
	lexer->next += length;
	return true;
}

/* Returns the next word of the directive, with its macros expanded. */
static struct token expect_word(struct lexer *lexer, const char *what)
{
	bool found = find_word(lexer);
	struct token word = { .at = here(lexer) };
	const char *end = word_end(lexer->next);

	if (!found)
		compile_fail_as(lexer->compiler, "D_PRAGMA_MALFORM", word.at,
				"malformed #pragma: expected %s", what);
	for (const char *byte = lexer->next; byte < end; byte++)
		stray_reject_look_alike(lexer, byte);
	word.text = macro_read_text(lexer, end);
	return word;
}

static void expect_end(struct lexer *lexer)
{
	if (find_plain_word(lexer))
		compile_fail_as(lexer->compiler, "D_PRAGMA_MALFORM", here(lexer),
				"malformed #pragma: expected the end of the line");
}

static void skip_rest(struct lexer *lexer)
{
	while (find_word(lexer))
		lexer->next = word_end(lexer->next);
}

static void read_option(struct lexer *lexer)
{
	struct compiler *compiler = lexer->compiler;
	struct token setting = expect_word(lexer, "NAME or NAME=VALUE");
	struct error *error;
	const char *why;

	expect_end(lexer);
	error = options_set_by_pragma(&compiler->program->options, setting.text);
	if (!error)
		return;
	why = compile_text(compiler, "%s", error->message);
	error_destroy(error);
	macro_reject_missing(compiler);
	compile_fail_as(compiler, "D_PRAGMA_OPTSET", setting.at, "failed to set option '%s': %s",
			setting.text, why);
}

/*
 * What #pragma D depends_on may ask for: our providers, the kernel under each of its names, and the
 * libraries that every DTrace loads by default.
 */
static const char *const dependencies[] = {
	"provider dtrace",  "provider profile", "module genunix",   "module kernel",
	"module unix",	    "module vmlinux",	"library errno.d",  "library procfs.d",
	"library psinfo.d", "library sched.d",	"library signal.d", "library unistd.d",
};

static void read_dependency(struct lexer *lexer)
{
	struct token kind = expect_word(lexer, "provider, module or library");
	struct token name = expect_word(lexer, "a name");
	const char *both = compile_text(lexer->compiler, "%s %s", kind.text, name.text);

	expect_end(lexer);
	for (size_t i = 0; i < ARRAY_SIZE(dependencies); i++)
		if (strcmp(dependencies[i], both) == 0)
			return;
	compile_fail_as(lexer->compiler, "D_PRAGMA_DEPEND", kind.at,
			"program depends on %s, which profctl lacks", both);
}

/* Stability attributes and version bindings label a name, and change nothing that it does. */
static void read_label(struct lexer *lexer, const char *what)
{
	expect_word(lexer, what);
	expect_word(lexer, "a name");
	skip_rest(lexer);
}

static never_returns void read_error(struct lexer *lexer, struct location at)
{
	find_word(lexer);
	compile_fail_as(lexer->compiler, "D_PRAGERR", at, "#error: %.*s",
			(int)strcspn(lexer->next, "\n"), lexer->next);
}

static void read_line_marker(struct lexer *lexer, struct location at)
{
	if (!origin_is_marker(at.source->text + at.offset))
		compile_fail_as(lexer->compiler, "D_PRAGMA_MALFORM", at,
				"malformed #line: expected a number, then perhaps a \"file\"");
	lexer->next = strchrnul(lexer->next, '\n');
}

static void read_d_pragma(struct lexer *lexer, struct location at)
{
	if (accept_word(lexer, "option"))
		read_option(lexer);
	else if (accept_word(lexer, "depends_on"))
		read_dependency(lexer);
	else if (accept_word(lexer, "attributes"))
		read_label(lexer, "stability attributes");
	else if (accept_word(lexer, "binding"))
		read_label(lexer, "a version");
	else if (accept_word(lexer, "error"))
		read_error(lexer, at);
	else if (accept_word(lexer, "ident"))
		skip_rest(lexer);
	else
		compile_fail_as(lexer->compiler, "D_PRAGMA_INVAL", at, "unknown #pragma D %s",
				expect_word(lexer, "a word such as option").text);
}

static never_returns void reject_directive(const struct lexer *lexer, struct location at)
{
	compile_fail_as(lexer->compiler, "D_PRAGCTL_INVAL", at,
			"#%.*s needs the C preprocessor: use -C%s",
			(int)lexer_word_length(lexer->next), lexer->next,
			at.source->path ? "" : ", with the program in a file");
}

void directive_read(struct lexer *lexer)
{
	struct location at = here(lexer);
	bool is_pragma;

	lexer->next++;
	is_pragma = accept_word(lexer, "pragma");
	if (is_pragma && accept_word(lexer, "D"))
		read_d_pragma(lexer, at);
	else if (is_pragma || accept_word(lexer, "ident"))
		skip_rest(lexer);
	else if (*lexer->next == '!')
		lexer->next = strchrnul(lexer->next, '\n');
	else if (isdigit((unsigned char)*lexer->next) || accept_word(lexer, "line"))
		read_line_marker(lexer, at);
	else if (accept_word(lexer, "error"))
		read_error(lexer, at);
	else if (find_word(lexer))
		reject_directive(lexer, at);
}
