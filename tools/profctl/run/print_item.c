// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Single values in their default layouts. */
#include "run/print.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/text.h"
#include "symbols/print.h"

#define STRING_KEY_WIDTH 50
#define TRACED_STRING_WIDTH 33

/* Like DTrace, this goes by the size alone, and takes the two larger sizes as signed. */
static int64_t shown_integer(struct item item)
{
	return type_wrap(type_integer(item.type.size, item.type.size >= sizeof(int32_t)),
			 *item.words);
}

static void print_integer(FILE *out, struct item item)
{
	static const int widths[] = { [1] = 3, [2] = 5, [4] = 8, [8] = 16 };

	fprintf(out, " %*" PRId64, widths[item.type.size], shown_integer(item));
}

void print_string(FILE *out, struct item item, int width, int precision)
{
	fprintf(out, "%*.*s", width, precision, (const char *)item.words);
}

void print_symbol(const struct runner *runner, FILE *out, struct item item, int width)
{
	struct symbol symbol = item_symbol(&runner->namers, item, 0);
	struct buffer text;
	char *whole;

	if (item.type.grain == GRAIN_MODULE && symbol.module)
		symbol = (struct symbol){ .name = symbol.module };
	buffer_init(&text);
	symbol_print(text.stream, symbol, text_print);
	whole = buffer_finish(&text);
	fprintf(out, "%*s", width, whole);
	free(whole);
}

static void print_stack(const struct runner *runner, FILE *out, struct item item)
{
	fputc('\n', out);
	for (size_t i = 0; i < item_key_count(item); i++) {
		fprintf(out, "%*s", (int)runner->program->options.stackindent, "");
		symbol_print(out, item_symbol(&runner->namers, item, i), text_print);
		fputc('\n', out);
	}
}

void print_item(const struct runner *runner, FILE *out, struct item item)
{
	switch (item.type.kind) {
	case TYPE_INTEGER:
		print_integer(out, item);
		break;
	case TYPE_STRING:
		fputs("  ", out);
		print_string(out, item, -STRING_KEY_WIDTH, FIELD_ABSENT);
		break;
	case TYPE_SYMBOL:
	case TYPE_USER_SYMBOL:
		fputs("  ", out);
		print_symbol(runner, out, item, -STRING_KEY_WIDTH);
		break;
	case TYPE_STACK:
	case TYPE_USER_STACK:
		print_stack(runner, out, item);
		break;
	case TYPE_VOID:
		break;
	}
}

void print_traced(const struct runner *runner, FILE *out, struct item item)
{
	bool quiet = runner->program->options.quiet;

	if (item.type.kind == TYPE_STRING && quiet)
		fputs((const char *)item.words, out);
	else if (item.type.kind == TYPE_STRING)
		fprintf(out, "  %-*s", TRACED_STRING_WIDTH, (const char *)item.words);
	else if (item.type.kind == TYPE_INTEGER && quiet)
		fprintf(out, "%" PRId64, shown_integer(item));
	else
		print_item(runner, out, item);
}
