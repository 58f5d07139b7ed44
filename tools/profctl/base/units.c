// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "base/units.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

#define MAX_DURATION_NS (1000000000 * NS_PER_SECOND)

bool units_take_decimal(const char **text, uint64_t *number)
{
	const char *start = *text;

	for (*number = 0; isdigit((unsigned char)**text); (*text)++)
		if (__builtin_mul_overflow(*number, 10, number) ||
		    __builtin_add_overflow(*number, **text - '0', number))
			return false;
	return *text != start;
}

uint64_t units_take_fraction(const char **text)
{
	uint64_t fraction = 0;

	if (**text == '.')
		for (uint64_t unit = NS_PER_SECOND / 10; isdigit((unsigned char)*++*text);
		     unit /= 10)
			fraction += (**text - '0') * unit;
	return fraction;
}

/* Returns its milliseconds, or 0 if there is none. Any start of a unit's name will do. */
static uint64_t take_time_unit(const char **text)
{
	static const struct {
		const char *name;
		uint64_t ms;
	} units[] = { { "seconds", 1000 },  { "secs", 1000 },	   { "minutes", 60000 },
		      { "mins", 60000 },    { "ms", 1 },	   { "hours", 3600000 },
		      { "days", 86400000 }, { "weeks", 604800000 } };
	const char *word = *text + (**text == ' ');
	size_t length = 0;

	while (islower((unsigned char)word[length]))
		length++;
	for (size_t i = 0; length && i < ARRAY_SIZE(units); i++) {
		if (!strncmp(word, units[i].name, length)) {
			*text = word + length;
			return units[i].ms;
		}
	}
	return 0;
}

bool units_take_duration(const char **text, uint64_t *ns)
{
	unsigned __int128 sum = 0;
	uint64_t unit_ms, whole;

	do {
		unsigned __int128 billionths;

		whole = 0;
		if (!(**text == '.' && isdigit((unsigned char)(*text)[1])) &&
		    !units_take_decimal(text, &whole))
			return false;
		billionths = (unsigned __int128)whole * NS_PER_SECOND + units_take_fraction(text);
		unit_ms = take_time_unit(text);
		/* In 1h30, nobody means seconds. */
		if (sum && !unit_ms)
			return false;
		sum += billionths * (unit_ms ?: 1000) / 1000;
	} while (unit_ms && sum <= MAX_DURATION_NS && isdigit((unsigned char)**text));
	*ns = sum;
	return sum <= MAX_DURATION_NS;
}

bool units_parse_size(const char *text, uint64_t *bytes)
{
	static const char suffixes[] = "kmgt";
	const char *suffix;

	if (!units_take_decimal(&text, bytes))
		return false;
	if (!*text)
		return true;
	suffix = strchr(suffixes, tolower((unsigned char)*text));
	return suffix && !text[1] &&
	       !__builtin_mul_overflow(*bytes, UINT64_C(1024) << 10 * (suffix - suffixes), bytes);
}

void number_list_deinit(struct number_list *list)
{
	free(list->items);
}

static bool take_range(const char **text, uint64_t *first, uint64_t *last)
{
	if (!units_take_decimal(text, first))
		return false;
	*last = *first;
	if (**text == '-') {
		(*text)++;
		if (!units_take_decimal(text, last))
			return false;
	}
	return *first <= *last && *last <= INT32_MAX;
}

bool number_list_parse(struct number_list *list, const char *text, size_t max_count)
{
	uint64_t first, last;

	do {
		if (!take_range(&text, &first, &last) || list->count + last - first >= max_count)
			return false;
		list->items = xgrow(list->items, &list->capacity, list->count + last - first + 1,
				    sizeof(*list->items));
		while (first <= last)
			list->items[list->count++] = first++;
	} while (*text++ == ',');
	return !text[-1];
}
