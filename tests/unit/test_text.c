// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Other people's bytes, made safe for a terminal and for JSON. */
#include "unit.h"

#include "base/buffer.h"
#include "base/text.h"

static void assert_prints(void (*print)(FILE *, const char *, size_t), const char *bytes,
			  size_t length, const char *expected)
{
	struct buffer out;

	buffer_init(&out);
	print(out.stream, bytes, length);
	fflush(out.stream);
	assert_string_equal(out.bytes, expected);
	buffer_deinit(&out);
}

static void only_printable_utf8_passes(void **state)
{
	/* NULL is for no change. */
	static const struct {
		const char *bytes, *plain, *json;
	} rows[] = {
		{ "", NULL, NULL },
		{ " az~", NULL, NULL },
		{ "\"\\", NULL, "\\\"\\\\" },
		{ "\xc2\xa0\xdf\xbf\xe0\xa0\x80\xed\x9f\xbf\xee\x80\x80", NULL, NULL },
		{ "\xf0\x90\x80\x80\xf4\x8f\xbf\xbf", NULL, NULL },
		{ "\x1b[m\n\x1f\x7f", "\\x1b[m\\x0a\\x1f\\x7f", "\\u001b[m\\u000a\\u001f\\u007f" },
		{ "\xc2\x80\xc2\x9f", "\\xc2\\x80\\xc2\\x9f", "\\u0080\\u009f" },
		{ "\x80z\xff", "\\x80z\\xff", "\\\\x80z\\\\xff" },
		{ "\xc1\xbf", "\\xc1\\xbf", "\\\\xc1\\\\xbf" },
		{ "\xe0\x9f\xbf", "\\xe0\\x9f\\xbf", "\\\\xe0\\\\x9f\\\\xbf" },
		{ "\xf0\x8f\xbf\xbf", "\\xf0\\x8f\\xbf\\xbf", "\\\\xf0\\\\x8f\\\\xbf\\\\xbf" },
		{ "\xed\xa0\x80", "\\xed\\xa0\\x80", "\\\\xed\\\\xa0\\\\x80" },
		{ "\xf4\x90\x80\x80", "\\xf4\\x90\\x80\\x80", "\\\\xf4\\\\x90\\\\x80\\\\x80" },
		{ "\xe2\x82\xc3\xa9", "\\xe2\\x82\xc3\xa9", "\\\\xe2\\\\x82\xc3\xa9" },
	};

	(void)state;
	for (each_row(row, rows)) {
		size_t length = strlen(row->bytes);
		char *escaped = text_escaped(row->bytes);

		assert_string_equal(escaped, row->plain ?: row->bytes);
		assert_prints(text_print, row->bytes, length, escaped);
		assert_prints(text_print_json, row->bytes, length, row->json ?: row->bytes);
		free(escaped);
	}
}

static void the_length_ends_the_text(void **state)
{
	(void)state;
	assert_prints(text_print, "a\0\xc3\xa9", 3, "a\\x00\\xc3");
	assert_prints(text_print_json, "a\0\xc3\xa9", 3, "a\\u0000\\\\xc3");
}

static void an_errors_subject_is_escaped(void **state)
{
	(void)state;
	assert_error(text_wrap_error(error_create("why"), "%s\n"), "%s\\x0a: why");
	assert_null(text_wrap_error(NULL, "subject"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(only_printable_utf8_passes),
		cmocka_unit_test(the_length_ends_the_text),
		cmocka_unit_test(an_errors_subject_is_escaped),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
