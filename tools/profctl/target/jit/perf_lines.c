// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "target/jit/perf_lines.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

#define BLANKS " \t"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

void perf_lines_deinit(struct perf_lines *lines)
{
	free(lines->items);
	arena_deinit(&lines->names);
	spans_deinit(&lines->spans);
}

void perf_lines_restart(struct perf_lines *lines)
{
	spans_deinit(&lines->spans);
	lines->partial_length = 0;
}

/* Moves *text past the number and the blanks that must follow it. */
static bool take_hex(const char **text, uint64_t *number)
{
	char *end;

	if (!isxdigit((unsigned char)**text))
		return false;
	errno = 0;
	*number = strtoull(*text, &end, 16);
	*text = end + strspn(end, BLANKS);
	return !errno && *text > end;
}

/* With no room for its name, a line still says that the older names there are wrong. */
static void add(struct perf_lines *lines, uint64_t start, uint64_t end, const char *name)
{
	size_t length = strlen(name);

	if (lines->bytes + lines->spans.count * SPAN_BYTES >= MAX_PERF_LINES_BYTES) {
		spans_remove(&lines->spans, start, end);
		return;
	}
	lines->items =
		xgrow(lines->items, &lines->capacity, lines->count + 1, sizeof(*lines->items));
	lines->items[lines->count++] =
		(struct function_symbol){ .name = arena_text(&lines->names, name, length),
					  .start = start };
	lines->bytes += sizeof(*lines->items) + length + sizeof(uint64_t);
	spans_paint(&lines->spans, start, end, lines->count);
}

static void parse(struct perf_lines *lines, const char *text)
{
	uint64_t start, size;

	if (!strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)))
		text += strlen(BYTE_ORDER_MARK);
	text += strspn(text, BLANKS);
	if (take_hex(&text, &start) && take_hex(&text, &size) && *text && start + size > start)
		add(lines, start, start + size, text);
}

static void end_line(struct perf_lines *lines)
{
	size_t length = lines->partial_length;

	while (length && isspace((unsigned char)lines->partial[length - 1]))
		length--;
	lines->partial[length] = '\0';
	lines->partial_length = 0;
	parse(lines, lines->partial);
}

/* Whoever writes on after another has truncated the file leaves NULs before the line. */
static void extend_line(struct perf_lines *lines, const char *bytes, const char *end)
{
	size_t length, room = MAX_PERF_LINE_LENGTH - lines->partial_length;

	while (!lines->partial_length && bytes < end && !*bytes)
		bytes++;
	length = (size_t)(end - bytes) < room ? (size_t)(end - bytes) : room;
	memcpy(lines->partial + lines->partial_length, bytes, length);
	lines->partial_length += length;
}

void perf_lines_take(struct perf_lines *lines, const char *bytes, size_t length)
{
	const char *end = bytes + length, *newline;

	for (; (newline = memchr(bytes, '\n', end - bytes)); bytes = newline + 1) {
		extend_line(lines, bytes, newline);
		end_line(lines);
	}
	extend_line(lines, bytes, end);
}
