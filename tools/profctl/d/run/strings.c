// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "d/run/strings.h"

#include <ctype.h>
#include <stdbool.h>
#include <sys/param.h>

static const char digits[] = "0123456789abcdefghijklmnopqrstuvwxyz";

static int64_t clamp(int64_t value, int64_t least, int64_t most)
{
	return MAX(least, MIN(value, most));
}

struct slice string_part(struct slice text, int64_t start, int64_t length)
{
	int64_t size = text.length, end;

	start = start < 0 ? size + start : MIN(start, size);
	if (length < 0)
		end = size + length;
	else if (length == INT64_MAX || __builtin_add_overflow(start, length, &end))
		end = size;
	start = MAX(start, 0);
	return (struct slice){ text.bytes + start, clamp(end, start, size) - start };
}

int64_t string_index(struct slice text, struct slice wanted, int64_t start)
{
	size_t from = clamp(start, 0, text.length);
	const char *found =
		memmem(text.bytes + from, text.length - from, wanted.bytes, wanted.length);

	return found ? found - text.bytes : -1;
}

int64_t string_last_index(struct slice text, struct slice wanted, int64_t start)
{
	if (!wanted.length)
		return clamp(start, 0, text.length);
	for (int64_t at = MIN(start, (int64_t)(text.length - wanted.length)); at >= 0; at--)
		if (memcmp(text.bytes + at, wanted.bytes, wanted.length) == 0)
			return at;
	return -1;
}

/* A path of nothing but slashes keeps one. */
static struct slice without_last_slashes(struct slice path)
{
	while (path.length > 1 && path.bytes[path.length - 1] == '/')
		path.length--;
	return path;
}

struct slice path_base(struct slice path)
{
	const char *slash;

	path = without_last_slashes(path);
	if (!path.length)
		return slice_of(".");
	slash = memrchr(path.bytes, '/', path.length - 1);
	return slash ? (struct slice){ slash + 1, path.bytes + path.length - slash - 1 } : path;
}

struct slice path_folder(struct slice path)
{
	const char *slash = memrchr(path.bytes, '/', without_last_slashes(path).length);

	if (!slash)
		return slice_of(".");
	return without_last_slashes((struct slice){ path.bytes, slash + 1 - path.bytes });
}

/* The clean part of a path. It never overtakes the part still to be read. */
struct cleaning {
	char *floor; /* ".." removes nothing before this */
	char *end;
	bool absolute;
};

/* The name comes with the slash after it, if it has one. */
static void clean_name(struct cleaning *clean, const char *name, size_t length)
{
	bool is_dots = length <= 2 && strncmp(name, "..", length) == 0;
	bool is_parent = is_dots && length == 2;

	if (is_parent && clean->end > clean->floor) {
		clean->end--;
		while (clean->end > clean->floor && clean->end[-1] != '/')
			clean->end--;
	} else if (!is_dots || (is_parent && !clean->absolute)) {
		length += name[length] == '/';
		clean->end = (char *)memmove(clean->end, name, length) + length;
		if (is_parent)
			clean->floor = clean->end;
	}
}

void path_clean(char *path)
{
	bool absolute = *path == '/', ends_in_slash = *path && path[strlen(path) - 1] == '/';
	struct cleaning clean = { path + absolute, path + absolute, absolute };

	for (const char *name = path; *name;) {
		size_t length = strcspn(name, "/");
		const char *next = name + length + (name[length] == '/');

		clean_name(&clean, name, length);
		name = next;
	}
	if (!ends_in_slash && clean.end > path + 1 && clean.end[-1] == '/')
		clean.end--;
	if (clean.end == path && *path)
		*clean.end++ = '.';
	*clean.end = '\0';
}

struct slice number_to_text(char room[NUMBER_TEXT_BYTES], uint64_t value, unsigned int base)
{
	bool negative = base == 10 && (int64_t)value < 0;
	char *end = room + NUMBER_TEXT_BYTES, *start = end;
	uint64_t rest = negative ? -value : value;

	do {
		*--start = digits[rest % base];
		rest /= base;
	} while (rest);
	if (base == 16)
		*--start = 'x';
	if (base == 16 || (base == 8 && value))
		*--start = '0';
	if (negative)
		*--start = '-';
	return (struct slice){ start, end - start };
}

uint64_t number_from_text(const char *text, unsigned int base)
{
	const char *digit;
	uint64_t value = 0;
	bool negative;

	text += strspn(text, " \t\n\v\f\r");
	negative = *text == '-';
	text += negative || *text == '+';
	if (base == 16 && strncasecmp(text, "0x", 2) == 0)
		text += 2;
	while ((digit = memchr(digits, tolower((unsigned char)*text++), base)))
		value = value * base + (digit - digits);
	return negative ? -value : value;
}
