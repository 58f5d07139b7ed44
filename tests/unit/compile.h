/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* For tests that start from the text of a D program. */
#ifndef TESTS_UNIT_COMPILE_H
#define TESTS_UNIT_COMPILE_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "../only.h"
#include "d/program.h"

#define TEST_CPUS 4

/* The setting is as -x takes it, or NULL. */
static inline struct program *compile(const char *text, const char *setting)
{
	struct source source = { .text = text, .length = strlen(text) };
	struct program_input input = {
		.sources = &source,
		.source_count = 1,
		.options = options_default(),
		.cpu_count = TEST_CPUS,
	};
	struct error *error = setting ? options_set(&input.options, setting) : NULL;
	struct program *program = NULL;

	error = error ?: program_create(&program, &input);
	assert_string_equal(error ? error->message : "", "");
	return program;
}

#endif
