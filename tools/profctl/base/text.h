/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Other people's text, made safe to show, and its width on a terminal. Valid UTF-8 passes; each
 * byte of a control character (C0, DEL, C1) and each invalid byte becomes \xNN.
 */
#ifndef PROFCTL_BASE_TEXT_H
#define PROFCTL_BASE_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

#include "base/error.h"

void text_print(FILE *out, const char *bytes, size_t length);

/* The code point that a string starts with, or -1 if its first bytes are not UTF-8. */
int text_first_code(const char *text);

/* The caller frees the result. */
char *text_escaped(const char *text);

/*
 * The same for a format's field: it also escapes the given ASCII characters, and Unicode's own
 * spaces and line ends, at which parsers split.
 */
char *text_escaped_for(const char *text, const char *specials);

/* The same for a field that starts a line, which must not look indented or like a comment. */
char *text_escaped_for_first(const char *text, const char *specials);

/* Into size bytes, at least 1, with no allocation. What does not fit is cut. */
void text_escape_into(char *out, size_t size, const char *text);

/* The inside of a JSON string. Control characters are \u00NN; an invalid byte reads as \xNN. */
void text_print_json(FILE *out, const char *bytes, size_t length);

/* error_wrap() with the escaped subject as the context. */
must_check struct error *text_wrap_error(struct error *error, const char *subject);

/* Blanks as wide as the UTF-8 text, with its tabs in their places. The caller frees them. */
char *columns_blanked(const char *text);

/* How many bytes of the UTF-8 text fit in that many columns. Sets *width to what they take. */
size_t columns_fit(const char *text, size_t most, size_t *width);

/* The word's position in a list that has spaces or commas between its words, or -1. */
int word_index(const char *words, const char *word);

static inline bool has_word(const char *words, const char *word)
{
	return word_index(words, word) >= 0;
}

#endif
