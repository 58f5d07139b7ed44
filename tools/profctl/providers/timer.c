// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "providers/timer.h"

#include <ctype.h>
#include <linux/dtrace_profile.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/memory.h"
#include "base/text.h"
#include "base/units.h"

#define NS_PER_DAY (86400 * NS_PER_SECOND)

static const struct unit {
	const char *brief, *full;
	uint64_t ns; /* 0 for a frequency */
} units[] = {
	{ "", "hz", 0 },
	{ "ns", "nsec", 1 },
	{ "us", "usec", NS_PER_US },
	{ "ms", "msec", NS_PER_MS },
	{ "s", "sec", NS_PER_SECOND },
	{ "m", "min", 60 * NS_PER_SECOND },
	{ "h", "hour", 3600 * NS_PER_SECOND },
	{ "d", "day", NS_PER_DAY },
};

static const struct unit *find_unit(const char *text)
{
	for (size_t i = 0; i < ARRAY_SIZE(units); i++)
		if (!strcasecmp(text, units[i].brief) || !strcasecmp(text, units[i].full))
			return &units[i];
	return NULL;
}

static struct error *check_decimal(const char *text)
{
	if (*text == '+' || *text == '-')
		return error_create("the number can't have a sign");
	if (!strncasecmp(text, "0x", 2))
		return error_create("the number must be decimal, not hexadecimal");
	if (text[strspn(text, "0123456789")] == '.')
		return error_create("the number can't have a fraction; use a smaller unit");
	if (!isdigit((unsigned char)*text))
		return error_create("a number must follow the dash, as in profile-997 or tick-1s");
	return NULL;
}

static struct error *unknown_unit(const char *text)
{
	char *shown = text_escaped(text);
	struct error *error = error_create(
		"unknown unit '%s'; the units are hz, ns, nsec, us, usec, ms, msec, s, sec, m, min, h, hour, d and day",
		shown);

	free(shown);
	return error;
}

static struct error *to_interval(uint64_t number, const struct unit *unit, uint64_t *interval_ns)
{
	if (!number)
		return error_create("the %s can't be zero", unit->ns ? "interval" : "rate");
	if (!unit->ns && number > NS_PER_SECOND)
		return error_create("the rate is too high: its interval is under 1 ns");
	if (unit->ns && number > DTP_MAX_INTERVAL_NS / unit->ns)
		return error_create(
			"the interval is too long; the limit is %llu ns, about %llu days",
			DTP_MAX_INTERVAL_NS, DTP_MAX_INTERVAL_NS / NS_PER_DAY);
	*interval_ns = unit->ns ? number * unit->ns : NS_PER_SECOND / number;
	return NULL;
}

struct error *timer_parse_interval(const char *text, uint64_t *interval_ns)
{
	struct error *error = check_decimal(text);
	const struct unit *unit;
	uint64_t number;

	if (error)
		return error;
	if (!units_take_decimal(&text, &number))
		return error_create("the number overflows 64 bits");
	unit = find_unit(text);
	return unit ? to_interval(number, unit, interval_ns) : unknown_unit(text);
}
