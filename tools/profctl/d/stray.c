// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "d/stray.h"

#include "base/memory.h"
#include "base/text.h"

#define UNEXPECTED "syntax error: unexpected character "
#define ASCII_END 0x80

static const char no_break_space[] = "a no-break space; write a plain space";
static const char other_space[] = "a typographic space; write a plain space";
static const char invisible[] = "an invisible character; delete it";
static const char dash[] = "a typographic dash; write -";
static const char single_quote[] = "a typographic quote; write '";
static const char double_quote[] = "a typographic quote; write \"";

static const struct {
	int first, last;
	const char *advice;
} look_alikes[] = {
	{ 0x00a0, 0x00a0, no_break_space },
	{ 0x00ad, 0x00ad, "a soft hyphen; delete it" },
	{ 0x2000, 0x200a, other_space },
	{ 0x200b, 0x200f, invisible },
	{ 0x2010, 0x2015, dash },
	{ 0x2018, 0x201b, single_quote },
	{ 0x201c, 0x201f, double_quote },
	{ 0x2028, 0x2029, "a line or paragraph separator; write a newline" },
	{ 0x202a, 0x202e, invisible },
	{ 0x202f, 0x202f, no_break_space },
	{ 0x205f, 0x205f, other_space },
	{ 0x2060, 0x206f, invisible },
	{ 0x2212, 0x2212, "a minus sign; write -" },
	{ 0x3000, 0x3000, other_space },
	{ 0xfeff, 0xfeff, "a byte-order mark; delete it" },
	{ 0xff01, 0xff5e, "a full-width character; write its ASCII form" },
};

void stray_reject_look_alike(const struct lexer *lexer, const char *character)
{
	int code = text_first_code(character);

	for (size_t i = 0; i < ARRAY_SIZE(look_alikes); i++)
		if (code >= look_alikes[i].first && code <= look_alikes[i].last)
			compile_fail(lexer->compiler, lexer_location(lexer, character),
				     UNEXPECTED "U+%04X, %s", code, look_alikes[i].advice);
}

void stray_reject(const struct lexer *lexer, const char *character)
{
	struct location at = lexer_location(lexer, character);
	int code = text_first_code(character), length = 1;

	stray_reject_look_alike(lexer, character);
	if (code < ASCII_END)
		compile_fail(lexer->compiler, at, UNEXPECTED "'%c'%s", *character,
			     code < 0 ? "; a script must be ASCII or UTF-8 text" : "");
	while (length < 4 && (character[length] & 0xc0) == 0x80)
		length++;
	compile_fail(lexer->compiler, at, UNEXPECTED "'%.*s' (U+%04X), which is not ASCII", length,
		     character, code);
}
