// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "d/literal.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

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

const char *literal_integer(const char *text, uint64_t *value, struct type *type)
{
	struct suffix suffix = { 0 };
	char *end;

	errno = 0;
	*value = strtoull(text, &end, 0);
	if (!isdigit((unsigned char)*text) || !parse_suffix(end, &suffix))
		return "is not a valid integer";
	if (errno == ERANGE)
		return "does not fit in 64 bits";
	*type = literal_type(*value, suffix, *text != '0');
	return NULL;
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

void literal_read_string(struct lexer *lexer, struct token *token)
{
	token->kind = TOKEN_STRING;
	read_quoted(lexer, token);
}

/* As with C compilers, the first of several bytes is the most significant. */
void literal_read_character(struct lexer *lexer, struct token *token)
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
