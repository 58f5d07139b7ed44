// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Names by address, and the choice among names for one address. */
#include "unit.h"

#include "binary/symtab.h"

static const char *name_at(const struct symtab *symtab, uint64_t address)
{
	return symtab_name(symtab, symtab_find(symtab, address)) ?: "-";
}

static void a_symbol_lasts_until_the_next_entry(void **state)
{
	static const struct {
		uint64_t address;
		const char *name, *copied;
	} rows[] = {
		{ 9, "-", "-" },  { 10, "a", "-" }, { 19, "a", "-" },
		{ 20, "b", "b" }, { 30, "-", "-" }, { UINT64_MAX, "c", "-" },
	};
	struct symtab symtab = {}, copy = {};

	(void)state;
	symtab_sort(&symtab);
	assert_null(symtab_find(&symtab, 10));
	symtab_add(&symtab, 1ULL << 63, "c", BINDING_WEAK);
	symtab_add(&symtab, 30, NULL, BINDING_LOCAL);
	symtab_add(&symtab, 10, "a", BINDING_GLOBAL);
	symtab_add(&symtab, 20, "b", BINDING_LOCAL);
	symtab_sort(&symtab);
	symtab_copy(&copy, &symtab, 20, 1ULL << 63);
	for (each_row(row, rows)) {
		assert_string_equal(name_at(&symtab, row->address), row->name);
		assert_string_equal(name_at(&copy, row->address), row->copied);
	}
	symtab_deinit(&symtab);
	symtab_deinit(&copy);
}

static void the_most_telling_name_wins_in_either_order(void **state)
{
	/* The winner, and then the loser. */
	static const struct {
		const char *name;
		enum binding binding;
	} rows[][2] = {
		{ { "_stext", BINDING_WEAK }, { NULL, BINDING_GLOBAL } },
		{ { "startup_64", BINDING_LOCAL }, { "_stext", BINDING_GLOBAL } },
		{ { "__switch", BINDING_LOCAL }, { "__sched_text_start", BINDING_GLOBAL } },
		{ { "xfs_init", BINDING_LOCAL }, { "init_module", BINDING_GLOBAL } },
		{ { "__x64_sys_sync", BINDING_GLOBAL }, { "__ia32_sys_sync", BINDING_GLOBAL } },
		{ { "z", BINDING_GLOBAL }, { "a", BINDING_LOCAL } },
		{ { "z", BINDING_LOCAL }, { "a", BINDING_WEAK } },
		{ { "memcpy", BINDING_GLOBAL }, { "__memcpy", BINDING_GLOBAL } },
		{ { "a", BINDING_GLOBAL }, { "b", BINDING_GLOBAL } },
	};

	(void)state;
	for (size_t i = 0; i < 2 * ARRAY_SIZE(rows); i++) {
		struct symtab symtab = {};

		for (size_t n = i; n < i + 2; n++)
			symtab_add(&symtab, 8, rows[i / 2][n % 2].name, rows[i / 2][n % 2].binding);
		symtab_sort(&symtab);
		assert_int_equal(symtab.count, 1);
		assert_string_equal(name_at(&symtab, 8), rows[i / 2][0].name);
		symtab_deinit(&symtab);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_symbol_lasts_until_the_next_entry),
		cmocka_unit_test(the_most_telling_name_wins_in_either_order),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
