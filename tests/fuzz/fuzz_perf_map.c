// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The input is a perf map. It must say the same when it comes whole, and when in pieces. */
#include "fuzz.h"

#include <sys/param.h>

#include "target/jit/perf_lines.h"

/* The pieces' sizes come from the text itself, and each is alone in its memory. */
static void take_in_pieces(struct perf_lines *lines, const uint8_t *data, size_t size)
{
	for (size_t at = 0, length; at < size; at += length) {
		char *piece;

		length = MIN(size - at, 1U + data[at] % 61);
		piece = memcpy(xcalloc(length, 1), data + at, length);
		perf_lines_take(lines, piece, length);
		free(piece);
	}
}

static uint32_t find(const struct perf_lines *whole, const struct perf_lines *pieced,
		     uint64_t address)
{
	uint32_t line = spans_find(&whole->spans, address);

	require(line == spans_find(&pieced->spans, address) && line <= whole->count);
	require(!line || whole->items[line - 1].start <= address);
	return line;
}

static void compare(const struct perf_lines *whole, const struct perf_lines *pieced)
{
	require(whole->count == pieced->count);
	require(whole->spans.count <= 2 * whole->count);
	for (size_t i = 0; i < whole->count; i++) {
		const struct function_symbol *item = &whole->items[i];

		require(*item->name && strlen(item->name) < MAX_PERF_LINE_LENGTH);
		require(item->start == pieced->items[i].start);
		require(!strcmp(item->name, pieced->items[i].name));
		/* Only a later line can hide this one. */
		require(find(whole, pieced, item->start) > i);
		find(whole, pieced, item->start - 1);
		find(whole, pieced, item->start + 1);
	}
}

bool fuzz_one(const uint8_t *data, size_t size)
{
	struct perf_lines whole = {}, pieced = {};
	size_t count;

	perf_lines_take(&whole, (const char *)data, size);
	take_in_pieces(&pieced, data, size);
	compare(&whole, &pieced);
	count = whole.count;
	perf_lines_restart(&whole);
	require(!count || !spans_find(&whole.spans, whole.items[0].start));
	perf_lines_take(&whole, (const char *)data, size);
	require(whole.count == 2 * count);
	perf_lines_deinit(&whole);
	perf_lines_deinit(&pieced);
	return count;
}
