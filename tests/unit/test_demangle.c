// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "unit.h"

#include <unistd.h>

#include "base/buffer.h"
#include "binary/demangle.h"

static void check(struct demangler *demangler, const char *name, const char *expected)
{
	char *plain = demangle(demangler, name);

	assert_string_equal(plain ?: "", expected);
	free(plain);
}

static void names_read_as_they_were_written(void **state)
{
	static const char *const rows[][2] = {
		{ "_ZN2ns1A1fEPKci", "ns::A::f(char const*, int)" },
		{ "_Z1fIPFvvEEvv", "void f<void (*)()>()" },
		{ "_Z1fv.cold", "f() [clone .cold]" },
		{ "_ZN4core3fmt5write17h0123456789abcdefE", "core::fmt::write" },
		{ "_ZN3app4main28_$u7b$$u7b$closure$u7d$$u7d$17h0123456789abcdefE.llvm.42",
		  "app::main::{{closure}}" },
		{ "_RNvNtCs1234_3app3net4poll", "app::net::poll" },
		{ "_RINvCs1234_3app3sumlEB2_", "app::sum::<i32>" },
		{ "_RINvC3app4callFG_RL0_hEuE", "app::call::<for<'a> fn(&'a u8)>" },
		{ "_RNvNtCs9FGh3kDGa7Q_3app3net4poll", "app::net::poll" },
		{ "_RNvNtCs1234_3app10CFGBuilder9add_edges", "app::CFGBuilder::add_edges" },
		{ "_RNvNtCs1FGab_3app4UFHa6DGab_c", "app::UFHa::DGab_c" },
		{ "crunch.llvm.1234567890123", "crunch" },
		{ "crunch.__uniq.12.llvm.34.cold", "crunch.cold" },
		{ "_ZL6crunchi.lto_priv.1", "crunch(int)" },
		{ "example.com/x.llvm.Parse", "" },
		{ "", "" },
		{ "_", "" },
		{ "i", "" },
		{ "main", "" },
		{ "_Z", "" },
		{ "_R", "" },
		{ "_Z9short", "" },
		{ "_RNvB_1a", "" },
	};

	(void)state;
	for (each_row(row, rows))
		check(&(struct demangler){}, (*row)[0], (*row)[1]);
}

/* A<A<A<...>, the same>, the same>: each level doubles the text. */
static char *doubling_name(const char *prefix)
{
	static const char digits[] = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";
	struct buffer name;

	buffer_init(&name);
	fprintf(name.stream, "_Z1f%s1AI", prefix);
	for (int i = 0; i < 60; i++)
		fputs("S_I", name.stream);
	fputs("iiE", name.stream);
	for (int i = 0; i < 60; i++)
		fprintf(name.stream, "S%c%c_E", digits[i / 36], digits[i % 36]);
	return buffer_finish(&name);
}

static void endless_text_is_cut(void **state)
{
	char *name = doubling_name(""), *plain = demangle(&(struct demangler){}, name);

	(void)state;
	assert_non_null(plain);
	assert_memory_equal(plain, "f(A<A<", 6);
	assert_string_equal(plain + MAX_DEMANGLED_LENGTH, "...");
	free(plain);
	free(name);
}

static void endless_silence_costs_only_its_own_file(void **state)
{
	char *name = doubling_name("Dp");
	struct demangler demangler = {};

	(void)state;
	for (int i = 0; i < 1000; i++)
		check(&demangler, name, "");
	assert_int_equal(demangler.timeouts, 4);
	check(&(struct demangler){}, "_Z1fv", "f()");
	check(&(struct demangler){}, "_RNvC1a1bINvC1a1bFGzzzzzzzzzz_EuE", "");
	free(name);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(names_read_as_they_were_written),
		cmocka_unit_test(endless_text_is_cut),
		cmocka_unit_test(endless_silence_costs_only_its_own_file),
	};

	alarm(60);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
