// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "base/units.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

bool units_take_decimal(const char **text, uint64_t *number)
{
	const char *start = *text;

	for (*number = 0; isdigit((unsigned char)**text); (*text)++)
		if (__builtin_mul_overflow(*number, 10, number) ||
		    __builtin_add_overflow(*number, **text - '0', number))
			return false;
	return *text != start;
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
