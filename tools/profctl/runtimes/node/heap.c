// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* V8's objects, strings and tables of source positions. */
#include <stdlib.h>
#include <sys/param.h>

#include "runtimes/node/v8.h"

#define MAX_ARRAY_BYTES (1 << 20)
#define MAX_STRING_PIECES 128

/* A string's instance type says how it is kept. */
#define FIRST_NONSTRING_TYPE 128
#define STRING_FORM(type) ((type)&7)
#define STRING_IS_ONE_BYTE 8
#define STRING_IS_UNCACHED 16 /* an external one that has no pointer to its text */

enum {
	STRING_FLAT = 0,
	STRING_JOINED = 1,
	STRING_EXTERNAL = 2,
	STRING_SLICE = 3,
	STRING_FORWARDED = 5,
};

/* The fields of those that are not flat. */
#define STRING_FIRST 16
#define STRING_SECOND 24

#define INTERPRETER_DATA_BYTECODE 8

uint64_t v8_field(struct runtime_sample *sample, uint64_t object, int64_t offset)
{
	return IS_OBJECT(object) ? sample_read_pointer(sample, object - HEAP_TAG + offset) : 0;
}

int32_t v8_type(struct runtime_sample *sample, uint64_t object)
{
	uint64_t map = v8_field(sample, object, 0);
	uint16_t type;

	if (!IS_OBJECT(map) || !sample_read(sample, map - HEAP_TAG + MAP_TYPE, &type, sizeof(type)))
		return -1;
	return type;
}

/* It shares a word with the hash. */
static uint32_t string_length(struct runtime_sample *sample, uint64_t string)
{
	return v8_field(sample, string, WORD) >> 32;
}

struct string_reader {
	struct runtime_sample *sample;
	uint16_t *next;
	uint32_t pieces;
};

static bool read_flat(struct string_reader *reader, int32_t type, uint64_t text, uint64_t first,
		      uint64_t count)
{
	size_t width = type & STRING_IS_ONE_BYTE ? 1 : 2;
	uint16_t *out = reader->next;

	if (!sample_read(reader->sample, text + first * width, out, count * width))
		return false;
	reader->next += count;
	while (width == 1 && count--)
		out[count] = ((uint8_t *)out)[count];
	return true;
}

static bool read_piece(struct string_reader *reader, uint64_t string, uint64_t first,
		       uint64_t count);

static bool read_joined(struct string_reader *reader, uint64_t string, uint64_t first,
			uint64_t count)
{
	uint64_t left = v8_field(reader->sample, string, STRING_FIRST);
	uint64_t length = string_length(reader->sample, left);
	uint64_t taken = first < length ? MIN(count, length - first) : 0;

	return (!taken || read_piece(reader, left, first, taken)) &&
	       (taken == count ||
		read_piece(reader, v8_field(reader->sample, string, STRING_SECOND),
			   first + taken - length, count - taken));
}

static bool read_piece(struct string_reader *reader, uint64_t string, uint64_t first,
		       uint64_t count)
{
	struct runtime_sample *sample = reader->sample;
	int32_t type = v8_type(sample, string);

	if (type < 0 || type >= FIRST_NONSTRING_TYPE || ++reader->pieces > MAX_STRING_PIECES ||
	    first + count > string_length(sample, string))
		return false;
	switch (STRING_FORM(type)) {
	case STRING_FLAT:
		return read_flat(reader, type, string - HEAP_TAG + STRING_TEXT, first, count);
	case STRING_JOINED:
		return read_joined(reader, string, first, count);
	case STRING_EXTERNAL:
		return !(type & STRING_IS_UNCACHED) &&
		       read_flat(reader, type, v8_field(sample, string, STRING_SECOND), first,
				 count);
	case STRING_SLICE:
		return read_piece(reader, v8_field(sample, string, STRING_FIRST),
				  first + (v8_field(sample, string, STRING_SECOND) >> 32), count);
	case STRING_FORWARDED:
		return read_piece(reader, v8_field(sample, string, STRING_FIRST), first, count);
	default:
		return false;
	}
}

uint16_t *v8_read_string(struct runtime_sample *sample, uint64_t string, uint32_t limit,
			 uint32_t *length)
{
	uint16_t *units;

	*length = string_length(sample, string);
	if (*length > limit)
		return NULL;
	units = xcalloc(*length + 1, sizeof(*units));
	if (read_piece(&(struct string_reader){ sample, .next = units }, string, 0, *length))
		return units;
	free(units);
	return NULL;
}

static char *put_utf8(char *out, uint32_t code)
{
	int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);

	*out++ = (char)(more ? 0xff80 >> more | code >> 6 * more : code);
	while (more--)
		*out++ = (char)(0x80 | (code >> 6 * more & 0x3f));
	return out;
}

char *v8_read_name(struct runtime_sample *sample, uint64_t string)
{
	uint32_t length;
	uint16_t *units = v8_read_string(sample, string, MAX_SCRIPT_TEXT_BYTES, &length);
	char *name = units ? xcalloc(length + 1, 3) : NULL, *out = name;

	for (uint32_t i = 0; units && i < length; i++) {
		uint32_t code = units[i];

		if (code >> 10 == 0xd800 >> 10 && units[i + 1] >> 10 == 0xdc00 >> 10)
			code = 0x10000 + ((code & 0x3ff) << 10 | (units[++i] & 0x3ff));
		out = put_utf8(out, code);
	}
	free(units);
	return name;
}

uint8_t *v8_read_bytes(struct runtime_sample *sample, uint64_t array, size_t *size)
{
	const struct v8_offsets *at = v8_offsets(sample);
	int32_t type = v8_type(sample, array);
	int32_t start = type == at->bytecode_type ? at->bytecode_start : ARRAY_ITEMS;
	uint8_t *bytes;

	if (type != at->byte_array_type && type != at->trusted_byte_array_type &&
	    type != at->bytecode_type)
		return NULL;
	*size = v8_field(sample, array, ARRAY_LENGTH) >> 32;
	if (*size > MAX_ARRAY_BYTES)
		return NULL;
	bytes = xcalloc(*size + 1, 1);
	if (sample_read(sample, array - HEAP_TAG + start, bytes, *size))
		return bytes;
	free(bytes);
	return NULL;
}

uint64_t v8_decode_number(const uint8_t **next, const uint8_t *end)
{
	uint64_t number = 0;

	for (int shift = 0; *next < end && shift < 64; shift += 7) {
		number |= (uint64_t)(**next & 127) << shift;
		if (!(*(*next)++ & 128))
			break;
	}
	return number;
}

/* From the lowest: a bit for code that is not JavaScript, 30 of 1 + the place, 16 of inlining. */
struct v8_position v8_unpack_position(uint32_t at, uint64_t bits)
{
	return (struct v8_position){ at, bits & 1 ? -1 : (int32_t)(bits >> 1 & 0x3fffffff) - 1,
				     bits >> 31 & UINT16_MAX };
}

void v8_add_position(struct runtime_sample *sample, struct v8_positions *positions,
		     struct v8_position position)
{
	const struct v8_position *last =
		positions->count ? &positions->items[positions->count - 1] : NULL;

	if (last && last->source == position.source && last->inlining == position.inlining)
		return;
	/* The array grows by doubling, and the arena keeps each earlier copy. */
	sample->process->bytes += 3 * sizeof(position);
	*arena_append(&sample->process->arena, positions->items, positions->count) = position;
}

/* Pairs of steps: in code, above a flag, and in position, above its sign. */
bool v8_read_positions(struct runtime_sample *sample, uint64_t table,
		       struct v8_positions *positions)
{
	int64_t at = -1; /* which stands for the entry to a function */
	uint64_t bits = 0, step;
	size_t size;
	uint8_t *bytes = v8_read_bytes(sample, table, &size);

	if (!bytes)
		return false;
	for (const uint8_t *next = bytes, *end = bytes + size; next < end;) {
		at += (uint32_t)v8_decode_number(&next, end) >> 1;
		step = v8_decode_number(&next, end);
		bits += step >> 1 ^ -(step & 1);
		v8_add_position(sample, positions, v8_unpack_position(MAX(at, 0), bits));
	}
	free(bytes);
	return true;
}

struct v8_position v8_position_at(const struct v8_positions *positions, uint64_t at)
{
	size_t low = 0, high = positions->count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (positions->items[middle].at <= at)
			low = middle + 1;
		else
			high = middle;
	}
	return low ? positions->items[low - 1] : (struct v8_position){ .source = -1 };
}

uint64_t v8_find_bytecode(struct runtime_sample *sample, uint64_t data)
{
	const struct v8_offsets *at = v8_offsets(sample);
	int32_t type = v8_type(sample, data);

	if (type == at->code_type) {
		data = v8_field(sample, data, at->code_data);
		type = v8_type(sample, data);
	}
	if (type == at->interpreter_data_type) {
		data = v8_field(sample, data, INTERPRETER_DATA_BYTECODE);
		type = v8_type(sample, data);
	}
	return type == at->bytecode_type ? data : 0;
}

bool v8_read_bytecode_positions(struct runtime_sample *sample, uint64_t bytecode,
				struct v8_positions *positions)
{
	return v8_read_positions(sample,
				 v8_field(sample, bytecode, v8_offsets(sample)->bytecode_positions),
				 positions);
}
