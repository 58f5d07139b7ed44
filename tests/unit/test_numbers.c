// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Sizes, and lists such as 0,4-7. */
#include "unit.h"

#include "base/units.h"

static void sizes_take_a_binary_suffix(void **state)
{
	static const struct {
		const char *text;
		uint64_t bytes;
	} rows[] = {
		{ "0", 0 },
		{ "010", 10 },
		{ "3k", 3072 },
		{ "4M", 4 << 20 },
		{ "1g", 1 << 30 },
		{ "16777215T", 0xffffff0000000000 },
		{ "18446744073709551615", UINT64_MAX },
	};
	uint64_t bytes;

	(void)state;
	for (each_row(row, rows)) {
		assert_true(units_parse_size(row->text, &bytes));
		assert_int_equal(bytes, row->bytes);
	}
}

static void bad_sizes_are_refused(void **state)
{
	static const char *const rows[] = {
		"",
		"k",
		"-1",
		"+1",
		" 1",
		"1 ",
		"1kb",
		"1p",
		"1.5m",
		"0x10",
		"1\xff",
		"16777216t",
		"18446744073709551616",
		"99999999999999999999",
	};
	uint64_t bytes;

	(void)state;
	for (each_row(row, rows)) {
		if (units_parse_size(*row, &bytes))
			fail_msg("'%s' passed", *row);
	}
}

static void lists_expand_and_append(void **state)
{
	static const uint32_t expected[] = { 9, 0, 4, 5, 6, 3, INT32_MAX };
	struct number_list list = {};

	(void)state;
	assert_true(number_list_parse(&list, "09,0,4-6", 7));
	assert_true(number_list_parse(&list, "3-3,2147483647", 7));
	assert_false(number_list_parse(&list, "1", 7));
	assert_int_equal(list.count, 7);
	assert_memory_equal(list.items, expected, sizeof(expected));
	number_list_deinit(&list);
}

static void bad_lists_are_refused(void **state)
{
	static const char *const rows[] = {
		"",
		",",
		"1,",
		",1",
		"1,,2",
		"-1",
		"1-",
		"2-1",
		"1-2-3",
		"1 2",
		"1x",
		"0-4",
		"0-2,7,8",
		"2147483648",
		"0-2147483647",
		"0-18446744073709551615",
		"18446744073709551616",
	};

	(void)state;
	for (each_row(row, rows)) {
		struct number_list list = {};

		if (number_list_parse(&list, *row, 4))
			fail_msg("'%s' passed", *row);
		number_list_deinit(&list);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(sizes_take_a_binary_suffix),
		cmocka_unit_test(bad_sizes_are_refused),
		cmocka_unit_test(lists_expand_and_append),
		cmocka_unit_test(bad_lists_are_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
