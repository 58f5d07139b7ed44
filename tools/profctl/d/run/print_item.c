// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Single values in their default layouts. */
#include "d/run/print.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"
#include "d/run/frame_texts.h"
#include "frames/print.h"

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

char *symbol_text(struct symbol symbol, enum grain grain)
{
	struct buffer text;

	if (grain == GRAIN_MODULE && symbol.module)
		symbol = (struct symbol){ .name = symbol.module };
	buffer_init(&text);
	symbol_print(text.stream, symbol, text_print);
	return buffer_finish(&text);
}

char *c_escaped(const char *bytes, size_t length)
{
	static const char special[] = "\a\b\f\n\r\t\v\"\\", letters[] = "abfnrtv\"\\0";
	struct buffer text;

	buffer_init(&text);
	for (size_t i = 0; i < length; i++) {
		const char *found = strchr(special, bytes[i]);

		if (found)
			fprintf(text.stream, "\\%c", letters[found - special]);
		else if (bytes[i] >= ' ' && bytes[i] <= '~')
			fputc(bytes[i], text.stream);
		else
			fprintf(text.stream, "\\%03o", (unsigned char)bytes[i]);
	}
	return buffer_finish(&text);
}

static void print_symbol(const struct runner *runner, FILE *out, struct item item)
{
	char *text = symbol_text(item_symbol(&runner->namers, item, 0), item.type.grain);

	fprintf(out, "  %-*s", STRING_KEY_WIDTH, text);
	free(text);
}

static void print_frame(const struct runner *runner, FILE *out, struct item stack, size_t index)
{
	struct frame_texts *texts = runner->frame_texts;
	const char *text = texts ? frame_text(texts, &runner->namers, stack, index) : NULL;

	if (text)
		fputs(text, out);
	else
		symbol_print(out, item_symbol(&runner->namers, stack, index), text_print);
}

void print_stack(const struct runner *runner, FILE *out, struct item item, int indent)
{
	fputc('\n', out);
	for (size_t i = 0; i < item_key_count(item); i++) {
		fprintf(out, "%*s", indent, "");
		print_frame(runner, out, item, i);
		fputc('\n', out);
	}
}

void print_item(const struct runner *runner, FILE *out, struct item item)
{
	if (item.type.kind == TYPE_INTEGER)
		print_integer(out, item);
	else if (item.type.kind == TYPE_STRING)
		fprintf(out, "  %-*s", STRING_KEY_WIDTH, (const char *)item.words);
	else if (item.type.kind == TYPE_SYMBOL || item.type.kind == TYPE_USER_SYMBOL)
		print_symbol(runner, out, item);
	else
		print_stack(runner, out, item, (int)runner->program->options.stackindent);
}

void print_traced(const struct runner *runner, FILE *out, struct item item)
{
	bool quiet = agenda_options(runner)->quiet;

	if (item.type.kind == TYPE_STRING && quiet)
		fputs((const char *)item.words, out);
	else if (item.type.kind == TYPE_STRING)
		fprintf(out, "  %-*s", TRACED_STRING_WIDTH, (const char *)item.words);
	else if (item.type.kind == TYPE_INTEGER && quiet)
		fprintf(out, "%" PRId64, shown_integer(item));
	else
		print_item(runner, out, item);
}

static void print_typed_integer(FILE *out, struct item item)
{
	static const char *const names[] = {
		[1] = "char", [2] = "short", [4] = "int", [8] = "long"
	};
	uint64_t bits = type_wrap(type_integer(item.type.size, false), *item.words);
	char character = (char)bits, *text = NULL;

	fprintf(out, "%s%s ", item.type.is_signed ? "" : "unsigned ", names[item.type.size]);
	if (item.type.size == 1 && item.type.is_signed) {
		text = c_escaped(&character, 1);
		fprintf(out, "'%s'", text);
	} else {
		fprintf(out, "%#" PRIx64, bits);
	}
	free(text);
}

void print_typed(const struct runner *runner, FILE *out, struct item item)
{
	if (item.type.kind == TYPE_INTEGER)
		print_typed_integer(out, item);
	else if (item.type.kind == TYPE_STRING)
		fprintf(out, "string \"%s\"", (const char *)item.words);
	else
		print_item(runner, out, item);
}
