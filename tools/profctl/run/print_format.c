// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Values under the formats of printf() and printa(). */
#include "run/print.h"

#include <sys/param.h>

/* A conversion's width and precision, as C's printf() takes them through asterisks. */
struct field {
	int width; /* negative to align left */
	int precision; /* negative for none */
};

static struct item next_argument(struct format_arguments *arguments)
{
	struct type type = arguments->nodes ? (*arguments->nodes++)->type : *arguments->types++;

	return tuple_next(&arguments->words, type);
}

static int field_size(int size, struct format_arguments *arguments, int absent)
{
	int64_t given;

	if (size != FIELD_FROM_ARGUMENT)
		return size == FIELD_ABSENT ? absent : size;
	given = *next_argument(arguments).words;
	return MAX(-MAX_FIELD_WIDTH, MIN(given, MAX_FIELD_WIDTH));
}

static struct field take_field(const struct format_piece *piece, struct format_arguments *arguments)
{
	struct field field;

	field.width = field_size(piece->width, arguments, 0);
	field.precision = field_size(piece->precision, arguments, -1);
	if (piece->left && field.width > 0)
		field.width = -field.width;
	return field;
}

/* %d follows the sign of the argument's type. */
static char c_letter(char letter, struct type type)
{
	if (letter == 'd' && !type.is_signed)
		return 'u';
	return letter == 'p' ? 'x' : letter;
}

static void print_number(FILE *out, const struct format_piece *piece, struct field field,
			 struct item item)
{
	char letter = c_letter(piece->letter, item.type);
	struct type shown = type_integer(item.type.size, letter == 'd' || letter == 'i');
	char c_format[sizeof("%0+ #*.*llx")];

	snprintf(c_format, sizeof(c_format), "%%%s%s%s%s*.*ll%c", piece->zeros ? "0" : "",
		 piece->plus ? "+" : "", piece->space ? " " : "", piece->alternate ? "#" : "",
		 letter);
	fprintf(out, c_format, field.width, field.precision,
		(unsigned long long)type_wrap(shown, *item.words));
}

static void print_conversion(const struct runner *runner, FILE *out,
			     const struct format_piece *piece, struct format_arguments *arguments)
{
	struct field field = take_field(piece, arguments);
	struct item value = { type_integer(8, true), (const uint64_t *)&arguments->value, 1 };
	struct item item = piece->of_value ? value : next_argument(arguments);

	if (piece->letter == 'c')
		fprintf(out, "%*c", field.width, (unsigned char)*item.words);
	else if (piece->takes == TYPE_INTEGER)
		print_number(out, piece, field, item);
	else if (piece->takes == TYPE_STRING)
		print_string(out, item, field.width, field.precision);
	else if (piece->takes == TYPE_USER_SYMBOL)
		print_symbol(runner, out, item, field.width);
	else
		print_item(runner, out, item);
}

void print_formatted(const struct runner *runner, FILE *out, const struct format *format,
		     struct format_arguments arguments)
{
	for (size_t i = 0; i < format->count; i++) {
		const struct format_piece *piece = &format->pieces[i];

		fwrite(piece->text, 1, piece->length, out);
		if (piece->letter)
			print_conversion(runner, out, piece, &arguments);
	}
}
