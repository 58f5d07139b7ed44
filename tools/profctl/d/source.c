// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "d/source.h"

#include <inttypes.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/buffer.h"
#include "base/memory.h"
#include "base/text.h"
#include "base/units.h"

/*
 * The file and line that a place in a source came from, going by the line markers of cpp and #line.
 */

struct origin {
	char *file; /* NULL for the source's own; the caller frees it */
	uint64_t line;
	struct location at; /* in the text as it was before cpp, where the two can be lined up */
};

static const char *past_blanks(const char *text)
{
	return text + strspn(text, " \t\f\v");
}

/* Returns what follows the number, or NULL if the line is no marker. */
static const char *read_marker(const char *line, uint64_t *number)
{
	line = past_blanks(line);
	if (*line != '#')
		return NULL;
	line = past_blanks(line + 1);
	if (strncmp(line, "line", 4) == 0)
		line = past_blanks(line + 4);
	if (!units_take_decimal(&line, number))
		return NULL;
	line = past_blanks(line);
	return strchr("\"\n/", *line) ? line : NULL;
}

bool origin_is_marker(const char *line)
{
	uint64_t number;

	return read_marker(line, &number);
}

static char *unquoted(const char *quoted)
{
	const char *end = strchrnul(quoted, '\n');
	char *name = xcalloc(end - quoted, 1), *to = name;

	for (const char *from = quoted + 1; from < end && *from != '"'; from++) {
		from += *from == '\\' && from + 1 < end;
		*to++ = *from;
	}
	return name;
}

/* Sets the file and the line. Returns the start of that line in the source. */
static const char *follow_markers(struct location at, struct origin *origin)
{
	const char *line = at.source->text, *end = line + at.offset, *newline, *quoted = NULL;

	for (; (newline = memchr(line, '\n', end - line)); line = newline + 1) {
		uint64_t number;
		const char *rest = read_marker(line, &number);

		origin->line = rest ? number : origin->line + 1;
		if (rest && *rest == '"')
			quoted = rest;
	}
	origin->file = quoted ? unquoted(quoted) : NULL;
	return line;
}

static const char *find_line(const char *text, uint64_t number)
{
	for (; text && number > 1; number--) {
		text = strchr(text, '\n');
		text = text ? text + 1 : NULL;
	}
	return text;
}

static const char *past_blanks_and_comments(const char *text)
{
	const char *end;

	text = past_blanks(text);
	while (strncmp(text, "/*", 2) == 0 && (end = strstr(text + 2, "*/")))
		text = past_blanks(end + 2);
	return text;
}

/*
 * Finds the place in the line as it was written, given the line that cpp made of it. cpp changes
 * blanks and drops comments. Returns NULL if it also expanded a macro at or before the place.
 */
static const char *line_up(const char *written, const char *output, const char *place)
{
	for (output = past_blanks(output); output < place; output = past_blanks(output + 1)) {
		written = past_blanks_and_comments(written);
		if (*written++ != *output)
			return NULL;
	}
	if (*place == '\n' || !*place)
		return written;
	written = past_blanks_and_comments(written);
	return *written == *place ? written : NULL;
}

static struct origin origin_of(struct location at)
{
	const struct source *source = at.source, *before = source->before_cpp;
	struct origin origin = { .line = 1, .at = at };
	const char *line = follow_markers(at, &origin), *written;

	if (origin.file && source->path && strcmp(origin.file, source->path) == 0) {
		free(origin.file);
		origin.file = NULL;
	}
	written = before && !origin.file ? find_line(before->text, origin.line) : NULL;
	written = written ? line_up(written, line, source->text + at.offset) : NULL;
	if (written)
		origin.at = (struct location){ before, written - before->text };
	return origin;
}

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define EXCERPT_REACH 100 /* bytes shown on each side of a caret */

struct source source_normalized(const struct source *source, struct arena *arena)
{
	const char *from = source->text, *end = from + source->length;
	char *text = arena_alloc(arena, source->length + 1);
	struct source copy = *source;
	size_t length = 0;

	if (source->length >= 3 && memcmp(from, BYTE_ORDER_MARK, 3) == 0)
		from += 3;
	for (; from < end; from++) {
		if (*from != '\r')
			text[length++] = *from;
		else if (from + 1 == end || from[1] != '\n')
			text[length++] = '\n';
	}
	copy.text = text;
	copy.length = length;
	return copy;
}

/* Escapes all that could upset a terminal, but keeps the program's own layout. */
static char *printable(const char *text, size_t length)
{
	struct buffer buffer;
	size_t start = 0;

	buffer_init(&buffer);
	for (size_t i = 0; i < length; i++) {
		if (text[i] != '\n' && text[i] != '\t')
			continue;
		text_print(buffer.stream, text + start, i - start);
		fputc(text[i], buffer.stream);
		start = i + 1;
	}
	text_print(buffer.stream, text + start, length - start);
	return buffer_finish(&buffer);
}

static bool continues_character(char byte)
{
	return (byte & 0xc0) == 0x80;
}

static const char *line_start(struct location at)
{
	const char *newline = memrchr(at.source->text, '\n', at.offset);

	return newline ? newline + 1 : at.source->text;
}

static size_t column_number(struct location at)
{
	size_t column = 1;

	for (const char *byte = line_start(at); byte < at.source->text + at.offset; byte++)
		column += !continues_character(*byte);
	return column;
}

static char *text_before(struct location at)
{
	const char *start = line_start(at), *end = at.source->text + at.offset;

	if (end - start > EXCERPT_REACH)
		for (start = end - EXCERPT_REACH; start < end && continues_character(*start);)
			start++;
	return printable(start, end - start);
}

static char *text_after(struct location at)
{
	const char *start = at.source->text + at.offset;
	size_t length = strcspn(start, "\n");

	if (length > EXCERPT_REACH)
		for (length = EXCERPT_REACH; length && continues_character(start[length]);)
			length--;
	return printable(start, length);
}

static char *excerpt(struct location at)
{
	char *before = text_before(at), *after = text_after(at);
	char *indent = columns_blanked(before);
	char *lines = xasprintf("  %s%s\n  %s^", before, after, indent);

	free(indent);
	free(after);
	free(before);
	return lines;
}

struct error *source_rejected(const struct source *source, const char *why)
{
	char *name =
		source->path ? text_escaped(source->path) : printable(source->text, source->length);
	const char *what = source->path ? "failed to compile script" : "invalid probe specifier";
	char *reason = text_escaped(why);
	struct error *error = error_create("%s %s: %s", what, name, reason);

	free(reason);
	free(name);
	return error;
}

struct error *source_error(struct location at, const char *why)
{
	struct error *summary = source_rejected(at.source, why);
	struct origin origin = origin_of(at);
	char *lines = excerpt(origin.at), *file = text_escaped(origin.file ?: "");
	struct error *error = error_create("%s\n  at line %" PRIu64 ", column %zu%s%s:\n%s",
					   summary->message, origin.line, column_number(origin.at),
					   *file ? " of " : "", file, lines);

	free(file);
	free(lines);
	free(origin.file);
	error_destroy(summary);
	return error;
}

char *source_title(const struct source *source)
{
	char *name = source->path ? text_escaped(source->path) :
				    printable(source->text, strcspn(source->text, "{/;"));
	char *title = xasprintf("%s '%s'", source->path ? "script" : "description", name);

	free(name);
	return title;
}
