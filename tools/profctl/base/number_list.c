// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "base/number_list.h"

#include <stdlib.h>

#include "base/memory.h"
#include "base/units.h"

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
