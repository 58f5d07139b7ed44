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
char *columns_blanked(const char *text)
{
	locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
	locale_t previous = uselocale(utf8);
	struct buffer blanks;

	buffer_init(&blanks);
	print_blanks(blanks.stream, text);
	uselocale(previous);
	if (utf8)
		freelocale(utf8);
	return buffer_finish(&blanks);
}
