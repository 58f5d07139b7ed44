/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What the fuzz targets share. Each takes one input, and aborts if the code under test is wrong. */
#ifndef TESTS_FUZZ_FUZZ_H
#define TESTS_FUZZ_FUZZ_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"

/* Says whether the input was accepted, as opposed to refused as bad. */
bool fuzz_one(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define require(condition) ((condition) ? (void)0 : fuzz_fail(__FILE__, __LINE__, #condition))

_Noreturn void fuzz_fail(const char *file, int line, const char *what);

/* An input that is taken apart from the front. Past its end, it gives zeros. */
struct input {
	const uint8_t *at;
	size_t left;
};

/* A little-endian number of up to 8 bytes. */
uint64_t input_number(struct input *input, size_t bytes);

/* The rest, up to its first NUL, in memory of just that size. The caller frees it. */
char *input_text(struct input *input);

/* Destroys the error, whose message must be fit for a terminal. Returns true if there is none. */
bool succeeded(struct error *error);

/* It must be UTF-8 with no control characters but tabs and newlines. */
void require_printable(const char *text);

/* A stream that keeps only a checksum, and soon fails as a full disk does. It must not move. */
struct drain {
	FILE *stream;
	size_t bytes;
	uint32_t crc;
	bool is_full;
};

void drain_init(struct drain *drain);
void drain_deinit(struct drain *drain);

/* After drain_deinit(): false if they were given different text. */
bool drains_agree(const struct drain *a, const struct drain *b);

/* The path of a file that build.mk makes for the targets. It lasts until the next call. */
const char *fixture_path(const char *name);

#endif
