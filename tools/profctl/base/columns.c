// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "base/columns.h"

#include <locale.h>
#include <string.h>
#include <wchar.h>

#include "base/buffer.h"

/* Steps over one character, and returns its width. */
static int take_character(const char **text)
{
	const char *start = (*text)++;
	mbstate_t state = { 0 };
	wchar_t character;
	size_t length;

	while ((**text & 0xc0) == 0x80)
		(*text)++;
	length = *text - start;
	if (mbrtowc(&character, start, length, &state) != length || wcwidth(character) < 0)
		return 1;
	return wcwidth(character);
}

static void print_blanks(FILE *out, const char *text)
{
	while (*text) {
		if (*text == '\t')
			fputc(*text++, out);
		else
			fprintf(out, "%*s", take_character(&text), "");
	}
}

/* On a system without this locale, every character counts as one column. */
static locale_t use_utf8(void)
{
	static locale_t utf8;

	utf8 = utf8 ?: newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
	return uselocale(utf8);
}

char *columns_blanked(const char *text)
{
	locale_t previous = use_utf8();
	struct buffer blanks;

	buffer_init(&blanks);
	print_blanks(blanks.stream, text);
	uselocale(previous);
	return buffer_finish(&blanks);
}

size_t columns_fit(const char *text, size_t most, size_t *width)
{
	locale_t previous = use_utf8();
	const char *end = text;

	*width = 0;
	for (const char *next = text; *next; end = next) {
		size_t wider = *width + take_character(&next);

		if (wider > most)
			break;
		*width = wider;
	}
	uselocale(previous);
	return end - text;
}
