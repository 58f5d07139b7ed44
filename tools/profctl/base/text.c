// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "base/text.h"

#include <locale.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <wchar.h>

#include "base/buffer.h"
#include "base/memory.h"

#define ESCAPE_LENGTH 4 /* \xNN */

struct character {
	uint32_t code;
	size_t length; /* 0 if the bytes are not UTF-8 */
};

static size_t announced_length(unsigned char lead)
{
	if (lead < 0xc0 || lead >= 0xf8)
		return 0;
	return lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
}

/* Overlong forms, surrogates and codes past the last plane are not UTF-8. */
static bool is_well_formed(struct character character)
{
	static const uint32_t least[] = { [2] = 0x80, [3] = 0x800, [4] = 0x10000 };

	return character.code >= least[character.length] && character.code <= 0x10ffff &&
	       (character.code < 0xd800 || character.code > 0xdfff);
}

static struct character decode(const char *bytes, size_t length)
{
	static const struct character invalid;
	unsigned char lead = *bytes;
	struct character character = { .length = announced_length(lead) };

	if (lead < 0x80)
		return (struct character){ lead, 1 };
	if (!character.length || character.length > length)
		return invalid;
	character.code = lead & (0x7f >> character.length);
	for (size_t i = 1; i < character.length; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return invalid;
		character.code = character.code << 6 | (bytes[i] & 0x3f);
	}
	return is_well_formed(character) ? character : invalid;
}

int text_first_code(const char *text)
{
	struct character character = decode(text, strnlen(text, 4));

	return character.length ? (int)character.code : -1;
}

static bool is_printable(struct character character)
{
	return character.length && character.code >= 0x20 &&
	       (character.code < 0x7f || character.code > 0x9f);
}

static size_t printable_prefix(const char *bytes, size_t length)
{
	size_t done = 0;

	while (done < length) {
		struct character character = decode(bytes + done, length - done);

		if (!is_printable(character))
			break;
		done += character.length;
	}
	return done;
}

void text_print(FILE *out, const char *bytes, size_t length)
{
	for (const char *end = bytes + length; bytes < end;) {
		size_t plain = printable_prefix(bytes, end - bytes);

		fwrite(bytes, 1, plain, out);
		bytes += plain;
		if (bytes < end)
			fprintf(out, "\\x%02x", (unsigned char)*bytes++);
	}
}

void text_escape_into(char *out, size_t size, const char *text)
{
	const char *end = text + strlen(text);
	size_t used = 0;

	while (text < end && used < size - 1) {
		size_t plain = printable_prefix(text, end - text);

		memcpy(out + used, text, MIN(plain, size - 1 - used));
		used += plain;
		text += plain;
		if (text < end && used < size)
			used += snprintf(out + used, size - used, "\\x%02x",
					 (unsigned char)*text++);
	}
	out[MIN(used, size - 1)] = '\0';
}

char *text_escaped(const char *text)
{
	size_t size = strlen(text) * ESCAPE_LENGTH + 1;
	char *escaped = xcalloc(size, 1);

	text_escape_into(escaped, size, text);
	return escaped;
}

void text_print_json(FILE *out, const char *bytes, size_t length)
{
	for (const char *end = bytes + length; bytes < end;) {
		struct character character = decode(bytes, end - bytes);

		if (!character.length)
			fprintf(out, "\\\\x%02x", (unsigned char)*bytes);
		else if (!is_printable(character))
			fprintf(out, "\\u%04x", character.code);
		else if (*bytes == '"' || *bytes == '\\')
			fprintf(out, "\\%c", *bytes);
		else
			fwrite(bytes, 1, character.length, out);
		bytes += character.length ?: 1;
	}
}

struct error *text_wrap_error(struct error *error, const char *subject)
{
	char *escaped = text_escaped(subject);

	error = error_wrap(error, "%s", escaped);
	free(escaped);
	return error;
}

/* Steps over one character, and returns its width. */
static int take_width(const char **text)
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
			fprintf(out, "%*s", take_width(&text), "");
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
		size_t wider = *width + take_width(&next);

		if (wider > most)
			break;
		*width = wider;
	}
	uselocale(previous);
	return end - text;
}

int word_index(const char *words, const char *word)
{
	for (int i = 0; *words; i++) {
		size_t length = strcspn(words, ", ");

		if (!strncmp(words, word, length) && !word[length])
			return i;
		words += length + strspn(words + length, ", ");
	}
	return -1;
}

/* The length of the Unicode space or line end that valid UTF-8 starts with, or 0. */
static size_t wide_space_length(const char *text)
{
	static const char *const spaces[] = { "\u00a0", "\u1680", "\u2028", "\u2029",
					      "\u202f", "\u205f", "\u3000", "\ufeff" };

	if ((unsigned char)*text < 0x80)
		return 0;
	if (!strncmp(text, "\u2000", 2) && (unsigned char)text[2] <= 0x8a)
		return 3;
	for (size_t i = 0; i < ARRAY_SIZE(spaces); i++)
		if (!strncmp(text, spaces[i], strlen(spaces[i])))
			return strlen(spaces[i]);
	return 0;
}

static char *escape_specials(const char *text, const char *specials, const char *first_specials)
{
	char *safe = text_escaped(text), *result = xcalloc(strlen(safe) * 4 + 1, 1), *end = result;

	for (const char *at = safe; *at;) {
		size_t length =
			strchr(specials, *at) || (at == safe && strchr(first_specials, *at));

		length = length ?: wide_space_length(at);
		if (!length)
			*end++ = *at++;
		while (length--)
			end += sprintf(end, "\\x%02x", (unsigned char)*at++);
	}
	free(safe);
	return xreallocarray(result, end - result + 1, 1);
}

char *text_escaped_for(const char *text, const char *specials)
{
	return escape_specials(text, specials, "");
}

char *text_escaped_for_first(const char *text, const char *specials)
{
	return escape_specials(text, specials, "# ");
}
