// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The names of timer probes, and the least interval. */
#include "folder.h"

#include "base/units.h"
#include "source/device/machine.h"
#include "providers/provider.h"
#include "d/program.h"

#define SECONDS(n) ((n)*NS_PER_SECOND)
#define TOO_LONG "the interval is too long; the limit is 2305843009213693952 ns, about 26687 days"
#define NO_NUMBER "a number must follow the dash, as in profile-997 or tick-1s"
#define NO_PREFIX "a probe's name is profile-N or tick-N"
#define UNKNOWN(unit) \
	"unknown unit '" unit \
	"'; the units are hz, ns, nsec, us, usec, ms, msec, s, sec, m, min, h, hour, d and day"

static void assert_parses(const char *prefix, const char *rate, enum dtp_probe_kind expected,
			  uint64_t expected_ns)
{
	char *name = xasprintf("%s%s", prefix, rate);
	enum dtp_probe_kind kind;
	uint64_t ns;

	assert_true(timer_provider(name));
	assert_error(timer_parse(name, &kind, &ns), "");
	assert_int_equal(kind, expected);
	assert_int_equal(ns, expected_ns);
	free(name);
}

static void every_unit_gives_its_interval(void **state)
{
	static const struct {
		const char *rate;
		uint64_t ns;
	} rows[] = {
		{ "97", 10309278 },
		{ "197Hz", 5076142 },
		{ "6hz", 166666666 },
		{ "010", 100000000 },
		{ "1000000000", 1 },
		{ "7ns", 7 },
		{ "7NSEC", 7 },
		{ "7us", 7000 },
		{ "7uSec", 7000 },
		{ "7MS", 7000000 },
		{ "7msec", 7000000 },
		{ "7s", SECONDS(7) },
		{ "7sec", SECONDS(7) },
		{ "2M", SECONDS(120) },
		{ "2min", SECONDS(120) },
		{ "2h", SECONDS(7200) },
		{ "2hour", SECONDS(7200) },
		{ "1d", SECONDS(86400) },
		{ "1day", SECONDS(86400) },
		{ "26687d", 26687 * SECONDS(86400) },
		{ "2305843009213693952ns", DTP_MAX_INTERVAL_NS },
		{ "000000000000000000000001s", SECONDS(1) },
	};

	(void)state;
	for (each_row(row, rows)) {
		assert_parses("profile-", row->rate, DTP_PROFILE, row->ns);
		assert_parses("tick-", row->rate, DTP_TICK, row->ns);
	}
}

static void each_refusal_names_its_cause(void **state)
{
	static const struct {
		const char *name, *cause;
	} rows[] = {
		{ "Profile-97", NO_PREFIX },
		{ "tick", NO_PREFIX },
		{ "tick-", NO_NUMBER },
		{ "tick-s", NO_NUMBER },
		{ "tick- 1", NO_NUMBER },
		{ "tick-+1", "the number can't have a sign" },
		{ "tick--1", "the number can't have a sign" },
		{ "tick-0X10", "the number must be decimal, not hexadecimal" },
		{ "tick-1.5s", "the number can't have a fraction; use a smaller unit" },
		{ "tick-0", "the rate can't be zero" },
		{ "tick-00s", "the interval can't be zero" },
		{ "tick-2secs", UNKNOWN("secs") },
		{ "tick-1e3", UNKNOWN("e3") },
		{ "tick-1000000001", "the rate is too high: its interval is under 1 ns" },
		{ "tick-26688d", TOO_LONG },
		{ "tick-2305843009213693953ns", TOO_LONG },
		{ "tick-18446744074s", TOO_LONG }, /* would wrap to 0.29 s */
		{ "tick-18446744073709551617", "the number overflows 64 bits" },
	};
	enum dtp_probe_kind kind;
	uint64_t ns;

	(void)state;
	for (each_row(row, rows)) {
		char *message = xasprintf("%s: %s", row->name, row->cause);

		assert_error(timer_parse(row->name, &kind, &ns), message);
		free(message);
	}
	assert_error(timer_parse("tick-1\n", &kind, &ns), "tick-1\\x0a: " UNKNOWN("\\x0a"));
}

static void the_least_interval_is_the_sysctl_or_its_default(void **state)
{
	(void)state;
	assert_int_equal(machine_min_interval_ns("."), 200000);
	write_file("proc/sys/kern/dtrace/profile/min_interval_ns", "10000\n");
	assert_int_equal(machine_min_interval_ns("."), 10000);
}

static void a_raised_limit_hides_listed_probes_and_keeps_ids(void **state)
{
	static const char text[] = "profile-?9*, tick-5*";
	static const uint32_t ids[] = { 5, 6, 7, 14 }; /* profile-199, -499, -997 and tick-500 */
	struct source source = { .text = text, .length = strlen(text) };
	struct program_input input = {
		.sources = &source,
		.source_count = 1,
		.options = options_default(),
		.min_interval_ns = NS_PER_MS,
	};
	struct program *program;

	(void)state;
	assert_error(program_create(&program, &input), "");
	assert_int_equal(program->match_count, ARRAY_SIZE(ids));
	for (size_t i = 0; i < ARRAY_SIZE(ids); i++)
		assert_int_equal(program->matches[i].probe->id, ids[i]);
	program_destroy(program);
}

static void descriptions_match_user_probes(void **state)
{
	static const struct user_probe entry = { 7,
						 PROBE_ENTRY,
						 "pid7",
						 "shop",
						 "ns::sell",
						 "entry",
						 .symbol = "_ZN2ns4sellEv",
						 .is_in_program = true };
	static const struct user_probe usdt = { 7,     PROBE_STATIC, "db7", "libdb.so.2",
						"run", "query-start" };
	static const struct {
		const char *description;
		bool matches_entry, matches_usdt;
	} rows[] = {
		{ "pid7:::", true, false },
		{ "pid*:a.out:ns??sell:entry", true, false },
		{ "pid7::_ZN2ns4sellEv:", true, false },
		{ "pid8:::", false, false },
		{ "pid7:::return", false, false },
		{ ":::", false, true }, /* functions are matched only under the name pid */
		{ "p*:::entry", false, false },
		{ "db7:libdb::query__start", false, true },
		{ "db*:libdb.so:run:query-*", false, true },
		{ "db7:a.out::", false, false },
		{ "db7:libd::", false, false },
	};

	(void)state;
	for (each_row(row, rows)) {
		char *text = xstrdup(row->description);
		struct probe_pattern pattern;

		assert_true(probe_pattern_parse(&pattern, text));
		if (user_probe_matches(&pattern, &entry) != row->matches_entry ||
		    user_probe_matches(&pattern, &usdt) != row->matches_usdt)
			fail_msg("%s", row->description);
		free(text);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(descriptions_match_user_probes),
		cmocka_unit_test(every_unit_gives_its_interval),
		cmocka_unit_test(each_refusal_names_its_cause),
		test_in_folder(the_least_interval_is_the_sysctl_or_its_default),
		cmocka_unit_test(a_raised_limit_hides_listed_probes_and_keeps_ids),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
