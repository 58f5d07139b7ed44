// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "d/format.h"

#include <ctype.h>
#include <string.h>

#include "base/memory.h"
#include "d/compiler.h"

#define ADDRESS_DIGITS 16

static const struct {
	const char *letters;
	unsigned int takes;
} conversions[] = {
	{ "diuoxXpcCTY", KIND_BIT(TYPE_INTEGER) },
	{ "sS", KIND_BIT(TYPE_STRING) | KIND_BIT(TYPE_SYMBOL) | KIND_BIT(TYPE_USER_SYMBOL) },
	{ "k", KIND_BIT(TYPE_STACK) | KIND_BIT(TYPE_USER_STACK) },
	{ "a", KIND_BIT(TYPE_INTEGER) | KIND_BIT(TYPE_SYMBOL) },
	{ "A", KIND_BIT(TYPE_INTEGER) | KIND_BIT(TYPE_USER_SYMBOL) },
};

struct format_reader {
	struct compiler *compiler;
	struct location at;
	const char *next;
};

static bool take(struct format_reader *reader, char character)
{
	if (*reader->next != character)
		return false;
	reader->next++;
	return true;
}

/* Digit grouping, the ' flag, does nothing in the C locale. */
static void read_flags(struct format_reader *reader, struct format_piece *piece)
{
	for (; *reader->next && strchr("-0+ #@'", *reader->next); reader->next++) {
		piece->left |= *reader->next == '-';
		piece->zeros |= *reader->next == '0';
		piece->plus |= *reader->next == '+';
		piece->space |= *reader->next == ' ';
		piece->alternate |= *reader->next == '#';
		piece->of_value |= *reader->next == '@';
	}
}

static int read_field(struct format_reader *reader, int absent)
{
	int value = 0;

	if (take(reader, '*'))
		return FIELD_FROM_ARGUMENT;
	if (!isdigit((unsigned char)*reader->next))
		return absent;
	while (isdigit((unsigned char)*reader->next)) {
		value = value * 10 + (*reader->next++ - '0');
		if (value > MAX_FIELD_WIDTH)
			compile_fail(reader->compiler, reader->at,
				     "format has a width or precision over %d", MAX_FIELD_WIDTH);
	}
	return value;
}

static never_returns void reject_letter(struct format_reader *reader, char letter)
{
	struct compiler *compiler = reader->compiler;

	if (strchr("eEfFgGL", letter))
		compile_unsupported(
			compiler, reader->at,
			compile_text(compiler, "floating-point conversions (%%%c)", letter));
	if (letter == 'w')
		compile_unsupported(compiler, reader->at, "wide conversions (%wc and %ws)");
	if (letter == '$')
		compile_fail(compiler, reader->at, "format cannot number its arguments with %%n$");
	if (letter == '%')
		compile_fail(compiler, reader->at, "%%%% takes no flags, width or precision");
	compile_fail(compiler, reader->at, "format has an unknown conversion %%%c", letter);
}

static unsigned int kinds_taken(struct format_reader *reader, char letter)
{
	if (!letter)
		compile_fail(reader->compiler, reader->at, "format ends inside a conversion");
	for (size_t i = 0; i < ARRAY_SIZE(conversions); i++)
		if (strchr(conversions[i].letters, letter))
			return conversions[i].takes;
	reject_letter(reader, letter);
}

/* The argument's own type gives its size, so only a prefix that cuts it has anything to add. */
static void read_size(struct format_reader *reader, struct format_piece *piece)
{
	if (take(reader, 'h'))
		piece->size = take(reader, 'h') ? sizeof(char) : sizeof(short);
	else if (take(reader, 'l') && !take(reader, 'l') && *reader->next &&
		 strchr("cs", *reader->next))
		compile_unsupported(reader->compiler, reader->at, "wide conversions (%lc and %ls)");
	else if (*reader->next && strchr("jzt", *reader->next))
		reader->next++;
}

static void read_conversion(struct format_reader *reader, struct format_piece *piece)
{
	read_flags(reader, piece);
	piece->width = take(reader, '?') ? ADDRESS_DIGITS : read_field(reader, FIELD_ABSENT);
	read_flags(reader, piece);
	piece->precision = take(reader, '.') ? read_field(reader, 0) : FIELD_ABSENT;
	piece->of_value |= take(reader, '@');
	read_size(reader, piece);
	piece->takes = kinds_taken(reader, *reader->next);
	piece->letter = *reader->next++;
}

static void read_piece(struct format_reader *reader, struct format_piece *piece)
{
	piece->text = reader->next;
	piece->length = strcspn(reader->next, "%");
	reader->next += piece->length;
	if (!take(reader, '%'))
		return;
	if (take(reader, '%'))
		piece->length++;
	else
		read_conversion(reader, piece);
}

const struct format *format_parse(struct compiler *compiler, const struct node *string)
{
	struct format_reader reader = { .compiler = compiler,
					.at = string->at,
					.next = string->text };
	struct format *format = arena_alloc(compiler->arena, sizeof(*format));

	while (*reader.next)
		read_piece(&reader, arena_append(compiler->arena, format->pieces, format->count));
	return format;
}
