// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Type names, as casts and sizeof take them. */
#include "lang/parser.h"

#include <string.h>

enum specifier {
	SIGNED,
	UNSIGNED,
	CHAR,
	SHORT,
	INT,
	LONG,
	SPECIFIERS
};

static enum specifier specifier_of(const char *word)
{
	static const char *const words[SPECIFIERS] = { "signed", "unsigned", "char",
						       "short",	 "int",	     "long" };
	enum specifier specifier = SIGNED;

	while (specifier < SPECIFIERS && strcmp(words[specifier], word) != 0)
		specifier++;
	return specifier;
}

bool is_type_word(const char *word)
{
	return specifier_of(word) != SPECIFIERS || type_named(word);
}

static bool is_valid(const unsigned int counts[SPECIFIERS])
{
	return counts[SIGNED] + counts[UNSIGNED] <= 1 && counts[CHAR] + counts[INT] <= 1 &&
	       counts[CHAR] + counts[SHORT] + !!counts[LONG] <= 1 && counts[LONG] <= 2;
}

static unsigned int size_of(const unsigned int counts[SPECIFIERS])
{
	if (counts[CHAR])
		return 1;
	if (counts[SHORT])
		return 2;
	return counts[LONG] ? 8 : 4;
}

static struct type parse_specifiers(struct parser *parser)
{
	unsigned int counts[SPECIFIERS] = { 0 };
	struct location at = parser->token.at;

	while (parser->token.kind == TOKEN_NAME && specifier_of(parser->token.text) != SPECIFIERS)
		counts[specifier_of(parser_advance(parser).text)]++;
	if (!is_valid(counts))
		compile_fail(parser->compiler, at, "these words do not make a type");
	return type_integer(size_of(counts), !counts[UNSIGNED]);
}

struct type parse_type(struct parser *parser)
{
	const struct type *named = type_named(parser->token.text);
	struct type type = named ? *named : parse_specifiers(parser);

	if (named)
		parser_advance(parser);
	if (parser_at(parser, "*"))
		compile_unsupported(parser->compiler, parser->token.at, "pointers");
	return type;
}
