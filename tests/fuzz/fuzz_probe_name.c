// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The input is a timer's name, or a description of probes: PROVIDER:MODULE:FUNCTION:NAME. */
#include "fuzz.h"

#include <inttypes.h>

#include "providers/provider.h"
#include "providers/pattern.h"

/* An interval must be the same when it is spelled in nanoseconds. */
static bool parse_timer(const char *name)
{
	uint64_t interval = 0, again = 0;
	enum dtp_probe_kind kind;
	char plain[32];

	if (!succeeded(timer_parse(name, &kind, &interval)))
		return false;
	require(timer_provider(name));
	require(kind == (*name == 'p' ? DTP_PROFILE : DTP_TICK));
	require(interval >= 1 && interval <= DTP_MAX_INTERVAL_NS);
	snprintf(plain, sizeof(plain), "tick-%" PRIu64 "ns", interval);
	require(succeeded(timer_parse(plain, &kind, &again)) && again == interval);
	return true;
}

static void match_field(const char *field)
{
	static const char *const names[] = { "", "libc.so.6", "ld-2.31.so", "\xff[*" };
	char *dashed = xstrdup(field);

	require(!strchr(field, ':'));
	require(pattern_is_glob(field) || pattern_field_matches(field, field));
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		require(pattern_module_matches(field, names[i], i % 2) ||
			!pattern_field_matches(field, names[i]));
	require(!strstr(pattern_dash(dashed), "__"));
	free(dashed);
}

static void split(const char *text, int field_count)
{
	struct probe_pattern pattern;
	char *cut = xstrdup(text);

	if (probe_pattern_split(&pattern, cut, field_count)) {
		match_field(pattern.provider);
		match_field(pattern.module);
		match_field(pattern.function);
		match_field(pattern.name);
		parse_timer(pattern.name);
	}
	free(cut);
}

bool fuzz_one(const uint8_t *data, size_t size)
{
	char *text = input_text(&(struct input){ data, size });
	bool is_timer = parse_timer(text);

	split(text, PATTERN_FIELDS);
	split(text, 1 + (int)(size % (PATTERN_FIELDS - 1)));
	free(text);
	return is_timer;
}
