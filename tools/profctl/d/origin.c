// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "d/origin.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/units.h"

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

/* cpp respaces a line. Returns NULL if it also expanded a macro, at or before the place. */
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

struct origin origin_of(struct location at)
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
