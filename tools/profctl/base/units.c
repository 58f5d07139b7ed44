// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "base/units.h"

#include <ctype.h>
#include <string.h>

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
