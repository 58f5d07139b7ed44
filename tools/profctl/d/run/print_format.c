// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Values under the formats of printf() and printa(). */
#include "d/run/print.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>

#include "base/memory.h"
#include "base/units.h"
#include "d/run/aggregate.h"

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
	unsigned int size = piece->size ? MIN(piece->size, item.type.size) : item.type.size;
	struct type shown = type_integer(size, letter == 'd' || letter == 'i');
	char c_format[sizeof("%0+ #*.*llx")];

	snprintf(c_format, sizeof(c_format), "%%%s%s%s%s*.*ll%c", piece->zeros ? "0" : "",
		 piece->plus ? "+" : "", piece->space ? " " : "", piece->alternate ? "#" : "",
		 letter);
	fprintf(out, c_format, field.width, field.precision,
		(unsigned long long)type_wrap(shown, *item.words));
}

static char *time_text(char letter, int64_t ns)
{
	time_t seconds = ns / (int64_t)NS_PER_SECOND;
	char text[128];
	struct tm local;

	if (!localtime_r(&seconds, &local) ||
	    !strftime(text, sizeof(text), letter == 'Y' ? "%Y %b %e %T" : "%a, %d %b %Y %T %Z",
		      &local))
		text[0] = '\0';
	return xstrdup(text);
}

/* An integer key of an aggregation belongs to no process, so it has no user name. */
static struct symbol address_symbol(const struct runner *runner, char letter, uint64_t address,
				    bool is_current)
{
	const struct namers *namers = &runner->namers;

	if (letter == 'a')
		return namers_name(namers, false, namers_kernel_key(namers, address));
	if (!is_current)
		return (struct symbol){ .address = address };
	return namers_name(namers, true, namers_user_key(namers, &runner->event->sample, address));
}

static char *integer_text(const struct runner *runner, char letter, struct item item,
			  bool is_current)
{
	uint64_t bits = type_wrap(type_integer(item.type.size, false), *item.words);
	char character = (char)bits;

	if (letter == 'C')
		return c_escaped(&character, 1);
	if (letter == 'Y' || letter == 'T')
		return time_text(letter, *item.words);
	return symbol_text(address_symbol(runner, letter, bits, is_current), GRAIN_ADDRESS);
}

/* For the conversions that make a string, and then pad and cut it as %s does. */
static char *converted_text(const struct runner *runner, char letter, struct item item,
			    bool is_current)
{
	if (item.type.kind == TYPE_INTEGER)
		return integer_text(runner, letter, item, is_current);
	if (item.type.kind == TYPE_STRING)
		return c_escaped((const char *)item.words, strlen((const char *)item.words));
	return symbol_text(item_symbol(&runner->namers, item, 0), item.type.grain);
}

static void print_value(const struct runner *runner, FILE *out, const struct format_piece *piece,
			struct field field, struct item item, bool is_current)
{
	char *text = NULL;

	if (piece->letter == 's' && item.type.kind == TYPE_STRING) {
		fprintf(out, "%*.*s", field.width, field.precision, (const char *)item.words);
	} else if (strchr("diuoxXp", piece->letter)) {
		print_number(out, piece, field, item);
	} else if (piece->letter == 'c') {
		fprintf(out, "%*c", field.width, (unsigned char)*item.words);
	} else if (piece->letter == 'k') {
		print_stack(runner, out, item,
			    field.width < 0 ? -field.width :
					      (int)runner->program->options.stackindent);
	} else {
		text = converted_text(runner, piece->letter, item, is_current);
		fprintf(out, "%*.*s", field.width, field.precision, text);
	}
	free(text);
}

/* Once each aggregation has had its turn, the last takes all that remain. */
static const struct aggregate *next_aggregate(struct format_arguments *arguments)
{
	if (arguments->aggregate_count == 1)
		return *arguments->aggregates;
	arguments->aggregate_count--;
	return *arguments->aggregates++;
}

static void print_result(const struct runner *runner, FILE *out, const struct format_piece *piece,
			 struct field field, struct format_arguments *arguments)
{
	const struct aggregate *aggregate = next_aggregate(arguments);
	const uint64_t *state = line_state(arguments->line, aggregate);
	uint64_t result;

	if (aggregate->declared->scale) {
		print_histogram(out, aggregate, state);
		return;
	}
	result = aggregate_normalized(aggregate, aggregator_result(aggregate->declared, state));
	print_value(runner, out, piece, field, (struct item){ type_integer(8, true), &result, 1 },
		    false);
}

static void print_conversion(const struct runner *runner, FILE *out,
			     const struct format_piece *piece, struct format_arguments *arguments)
{
	struct field field = take_field(piece, arguments);

	if (piece->of_value)
		print_result(runner, out, piece, field, arguments);
	else
		print_value(runner, out, piece, field, next_argument(arguments), !arguments->line);
}

void print_formatted(const struct runner *runner, FILE *out, const struct format *format,
		     struct format_arguments arguments)
{
	for (size_t i = 0; i < format->count; i++) {
		const struct format_piece *piece = &format->pieces[i];

		if (arguments.nodes && ftell(out) > MAX_RECORD_BYTES)
			return;
		fwrite(piece->text, 1, piece->length, out);
		if (piece->letter)
			print_conversion(runner, out, piece, &arguments);
	}
}
