// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "d/parse/lexer.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"

#define UNEXPECTED "syntax error: unexpected character "
#define ASCII_END 0x80

static const char no_break_space[] = "a no-break space; write a plain space";
static const char other_space[] = "a typographic space; write a plain space";
static const char invisible[] = "an invisible character; delete it";
static const char dash[] = "a typographic dash; write -";
static const char single_quote[] = "a typographic quote; write '";
static const char double_quote[] = "a typographic quote; write \"";

static const struct {
	int first, last;
	const char *advice;
} look_alikes[] = {
	{ 0x00a0, 0x00a0, no_break_space },
	{ 0x00ad, 0x00ad, "a soft hyphen; delete it" },
	{ 0x2000, 0x200a, other_space },
	{ 0x200b, 0x200f, invisible },
	{ 0x2010, 0x2015, dash },
	{ 0x2018, 0x201b, single_quote },
	{ 0x201c, 0x201f, double_quote },
	{ 0x2028, 0x2029, "a line or paragraph separator; write a newline" },
	{ 0x202a, 0x202e, invisible },
	{ 0x202f, 0x202f, no_break_space },
	{ 0x205f, 0x205f, other_space },
	{ 0x2060, 0x206f, invisible },
	{ 0x2212, 0x2212, "a minus sign; write -" },
	{ 0x3000, 0x3000, other_space },
	{ 0xfeff, 0xfeff, "a byte-order mark; delete it" },
	{ 0xff01, 0xff5e, "a full-width character; write its ASCII form" },
};

void stray_reject_look_alike(const struct lexer *lexer, const char *character)
{
	int code = text_first_code(character);

	for (size_t i = 0; i < ARRAY_SIZE(look_alikes); i++)
		if (code >= look_alikes[i].first && code <= look_alikes[i].last)
			compile_fail_as(lexer->compiler, "D_SYNTAX",
					lexer_location(lexer, character), UNEXPECTED "U+%04X, %s",
					code, look_alikes[i].advice);
}

static never_returns void stray_reject(const struct lexer *lexer, const char *character)
{
	struct location at = lexer_location(lexer, character);
	int code = text_first_code(character), length = 1;

	stray_reject_look_alike(lexer, character);
	if (code < ASCII_END)
		compile_fail_as(lexer->compiler, "D_SYNTAX", at, UNEXPECTED "'%c'%s", *character,
				code < 0 ? "; a script must be ASCII or UTF-8 text" : "");
	while (length < 4 && (character[length] & 0xc0) == 0x80)
		length++;
	compile_fail_as(lexer->compiler, "D_SYNTAX", at,
			UNEXPECTED "'%.*s' (U+%04X), which is not ASCII", length, character, code);
}

struct suffix {
	bool is_unsigned, is_long;
};

static bool parse_suffix(const char *text, struct suffix *suffix)
{
	while (*text) {
		if ((*text == 'u' || *text == 'U') && !suffix->is_unsigned) {
			suffix->is_unsigned = true;
			text++;
		} else if ((*text == 'l' || *text == 'L') && !suffix->is_long) {
			suffix->is_long = true;
			text += text[1] == text[0] ? 2 : 1;
		} else {
			return false;
		}
	}
	return true;
}

/* The first type that holds the value. A decimal is unsigned only if told to be, or if huge. */
static struct type literal_type(uint64_t value, struct suffix suffix, bool is_decimal)
{
	if (!suffix.is_long && !suffix.is_unsigned && value <= INT32_MAX)
		return type_int();
	if (!suffix.is_long && (suffix.is_unsigned || !is_decimal) && value <= UINT32_MAX)
		return type_integer(4, false);
	return type_integer(8, !suffix.is_unsigned && value <= INT64_MAX);
}

int literal_integer(const char *text, uint64_t *value, struct type *type)
{
	struct suffix suffix = { 0 };
	char *end;

	errno = 0;
	*value = strtoull(text, &end, 0);
	if (!isdigit((unsigned char)*text) || !parse_suffix(end, &suffix))
		return EINVAL;
	if (errno == ERANGE)
		return ERANGE;
	*type = literal_type(*value, suffix, *text != '0');
	return 0;
}

static unsigned int digit_value(unsigned char digit)
{
	if (isdigit(digit))
		return digit - '0';
	return isxdigit(digit) ? (unsigned int)tolower(digit) - 'a' + 10 : UINT_MAX;
}

/* Returns -1 unless there is at least one digit and the value is a byte. */
static int read_byte(struct lexer *lexer, unsigned int base, int most_digits)
{
	unsigned int value = 0;
	int digits = 0;

	for (; digits < most_digits && digit_value(*lexer->next) < base; digits++)
		value = value * base + digit_value(*lexer->next++);
	return digits && value <= UCHAR_MAX ? (int)value : -1;
}

static int read_escape(struct lexer *lexer)
{
	static const char letters[] = "abfnrtv\\'\"?", meanings[] = "\a\b\f\n\r\t\v\\'\"?";
	const char *letter = strchrnul(letters, *lexer->next);

	if (*letter) {
		lexer->next++;
		return meanings[letter - letters];
	}
	if (digit_value(*lexer->next) < 8)
		return read_byte(lexer, 8, 3);
	/* Before any other character, a backslash is just itself. */
	if (*lexer->next != 'x')
		return '\\';
	lexer->next++;
	return read_byte(lexer, 16, 2);
}

static char read_one(struct lexer *lexer)
{
	struct location at = lexer_location(lexer, lexer->next);
	int byte;

	if (*lexer->next != '\\')
		return *lexer->next++;
	lexer->next++;
	byte = read_escape(lexer);
	if (byte < 0)
		compile_fail(lexer->compiler, at, "invalid escape sequence");
	return (char)byte;
}

static const char *closing_quote(const struct lexer *lexer)
{
	const char *open = lexer->next, *byte;

	for (byte = open + 1; *byte != *open; byte++) {
		if (!*byte || *byte == '\n')
			compile_fail(lexer->compiler, lexer_location(lexer, open),
				     "missing the closing %c", *open);
		if (*byte == '\\' && byte[1])
			byte++;
	}
	return byte;
}

/* Returns the length of the text between the quotes, once its escapes are replaced. */
static size_t read_quoted(struct lexer *lexer, struct token *token)
{
	const char *close = closing_quote(lexer);
	char *text = arena_alloc(lexer->compiler->arena, close - lexer->next);
	size_t length = 0;

	for (lexer->next++; lexer->next < close;) {
		if (lexer->next[0] == '\\' && lexer->next[1] == '\n')
			lexer->next += 2;
		else
			text[length++] = read_one(lexer);
	}
	lexer->next++;
	token->text = text;
	return length;
}

/* The lexer is at the opening quote. */
static void literal_read_string(struct lexer *lexer, struct token *token)
{
	token->kind = TOKEN_STRING;
	read_quoted(lexer, token);
}

/* As with C compilers, the first of several bytes is the most significant. */
static void literal_read_character(struct lexer *lexer, struct token *token)
{
	size_t length = read_quoted(lexer, token);
	uint64_t value = 0;

	if (!length || length > sizeof(value))
		compile_fail(lexer->compiler, token->at,
			     "a character constant holds 1 to 8 bytes; strings take double quotes");
	for (size_t i = 0; i < length; i++)
		value = value << CHAR_BIT | (unsigned char)token->text[i];
	token->kind = TOKEN_INTEGER;
	token->type = length > sizeof(int) ? type_integer(8, true) : type_int();
	token->integer = type_wrap(length == 1 ? type_integer(1, true) : token->type, value);
}

/* Longer ones come first, so that "<<=" is not read as "<" or "<<". */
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
	int problem;

	take(lexer, token, TOKEN_INTEGER, lexer_word_length(lexer->next));
	if (*lexer->next == '.')
		compile_unsupported(lexer->compiler, token->at, "floating-point numbers");
	problem = literal_integer(token->text, &token->integer, &token->type);
	if (problem == ERANGE)
		compile_fail_as(lexer->compiler, "D_INT_OFLOW", token->at,
				"%s does not fit in 64 bits", token->text);
	if (problem)
		compile_fail(lexer->compiler, token->at, "%s is not a valid integer", token->text);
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
