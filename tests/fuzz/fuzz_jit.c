// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The input is a jitdump or a perf map. It must say the same when it comes whole, and in pieces. */
#include "fuzz.h"

#include <sys/param.h>

#include "target/jit/code.h"

static const struct jit_period written = { 500, 1000 };

/* The pieces' sizes come from the input itself, and each is alone in its memory. */
static void take_in_pieces(struct jit_code *code, const uint8_t *data, size_t size)
{
	for (size_t at = 0, length; at < size; at += length) {
		char *piece;

		length = MIN(size - at, 1U + data[at] % 61);
		piece = memcpy(xcalloc(length, 1), data + at, length);
		jit_code_take(code, piece, length, written);
		free(piece);
	}
}

static bool compare(struct jit_code *const codes[2], uint64_t address, struct jit_period period)
{
	struct jit_function a, b;
	bool is_found = jit_code_find(codes[0], address, period, &a);

	require(is_found == jit_code_find(codes[1], address, period, &b));
	if (!is_found)
		return false;
	require(a.start <= address && address < a.end);
	require(*a.name && strlen(a.name) < JIT_MAX_RECORD_BYTES);
	require(a.start == b.start && a.end == b.end && !strcmp(a.name, b.name));
	return true;
}

/* Any word of a jitdump, and any line's start in a perf map, may be an address. */
static uint64_t address_at(enum jit_format format, const uint8_t *data, size_t size, size_t at)
{
	struct input input = { data + at, size - at };
	char text[24] = {};

	if (format == JIT_DUMP)
		return input_number(&input, sizeof(uint64_t));
	if (at && data[at - 1] != '\n')
		return 0;
	return strtoull(memcpy(text, input.at, MIN(input.left, sizeof(text) - 1)), NULL, 16);
}

static bool names_anything(struct jit_code *const codes[2], enum jit_format format,
			   const uint8_t *data, size_t size)
{
	uint64_t last = 1;
	bool has_named = false;

	for (size_t at = 0; at < size; at++) {
		uint64_t address = address_at(format, data, size, at);

		if (address == last)
			continue;
		last = address;
		has_named |= compare(codes, address, (struct jit_period){ 1000, 1000 });
		has_named |= compare(codes, address - 1, (struct jit_period){ at, at + size % 64 });
	}
	return has_named;
}

bool fuzz_one(const uint8_t *data, size_t size)
{
	const bool is_dump = input_number(&(struct input){ data, size }, 4) == JITDUMP_MAGIC;
	const enum jit_format format = is_dump ? JIT_DUMP : JIT_PERF_MAP;
	const size_t max_bytes = size % 8 ? JIT_MAX_BYTES : 1024;
	struct jit_code *const codes[] = { jit_code_create(format, 1, max_bytes),
					   jit_code_create(format, 1, max_bytes) };
	bool has_named;

	jit_code_take(codes[0], (const char *)data, size, written);
	take_in_pieces(codes[1], data, size);
	has_named = names_anything(codes, format, data, size);
	jit_code_restart(codes[0]);
	jit_code_restart(codes[1]);
	require(!names_anything(codes, format, data, size));
	jit_code_destroy(codes[0]);
	jit_code_destroy(codes[1]);
	return has_named;
}
