// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "output/report/cell.h"

#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <wchar.h>

#include "base/text.h"
#include "base/units.h"

#define ELLIPSIS "..."
#define MIN_LAST_WIDTH 24

/* Steps over a character of valid UTF-8. Without the locale, each takes one column. */
static size_t take_character(const char **text)
{
	static locale_t utf8;
	mbstate_t state = { 0 };
	const char *start = *text;
	locale_t previous;
	wchar_t character;
	int width = 1;

	if (!(*(*text)++ & 0x80))
		return 1;
	while ((**text & 0xc0) == 0x80)
		(*text)++;
	utf8 = utf8 ?: newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
	previous = uselocale(utf8);
	if (mbrtowc(&character, start, *text - start, &state) == (size_t)(*text - start))
		width = wcwidth(character);
	uselocale(previous);
	return width < 0 ? 1 : width;
}

/* Steps over as much as fits in the room, and returns its width. */
static size_t take_up_to(const char **text, size_t room)
{
	size_t width = 0;

	for (const char *next = *text; *next; *text = next) {
		size_t more = take_character(&next);

		if (more > room - width)
			break;
		width += more;
	}
	return width;
}

static size_t measure(const char *text)
{
	return take_up_to(&text, SIZE_MAX);
}

size_t cell_width(const char *text)
{
	char *safe = text_escaped(text);
	size_t width = measure(safe);

	free(safe);
	return width;
}

/* C++ names differ at both ends. Returns the width printed. */
static size_t print_ends(FILE *out, const char *safe, size_t width, size_t room)
{
	const char *rest = safe;
	size_t head = take_up_to(&rest, room * 2 / 3), tail = width - head;

	fprintf(out, "%.*s" ELLIPSIS, (int)(rest - safe), safe);
	while (head + tail > room)
		tail -= take_character(&rest);
	fputs(rest, out);
	return head + strlen(ELLIPSIS) + tail;
}

static size_t print_within(FILE *out, const char *text, size_t room)
{
	char *safe = text_escaped(text);
	size_t width = measure(safe);

	if (width > room && room > strlen(ELLIPSIS))
		width = print_ends(out, safe, width, room - strlen(ELLIPSIS));
	else
		fputs(safe, out);
	free(safe);
	return width;
}

void cell_print(FILE *out, const char *text, size_t width)
{
	for (size_t used = print_within(out, text, width); used < width; used++)
		fputc(' ', out);
}

size_t cell_line_width(FILE *out)
{
	const char *text = getenv("COLUMNS");
	struct winsize size;
	uint64_t columns;

	if (text && units_take_decimal(&text, &columns) && columns)
		return columns;
	return !ioctl(fileno(out), TIOCGWINSZ, &size) && size.ws_col ? size.ws_col : SIZE_MAX;
}

void cell_print_last(FILE *out, const char *text, size_t used, size_t line_width)
{
	print_within(out, text, MAX(line_width, used + MIN_LAST_WIDTH) - used);
	fputc('\n', out);
}
