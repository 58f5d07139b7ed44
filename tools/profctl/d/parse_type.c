// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Type names, as declarations, casts and sizeof take them. */
#include "d/parser.h"

#include <string.h>

#include "d/library.h"
#include "d/unsupported.h"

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

static const struct type *visible_library_type(const struct compiler *compiler, const char *name)
{
	for (size_t i = 0; i < compiler->hidden_type_count; i++)
		if (strcmp(compiler->hidden_types[i], name) == 0)
			return NULL;
	return library_type(name);
}

static const struct type *type_named(const struct parser *parser, const char *name)
{
	static const struct type string = STRING_TYPE, nothing = { .kind = TYPE_VOID };

	if (strcmp(name, "string") == 0)
		return &string;
	if (strcmp(name, "void") == 0)
		return &nothing;
	return names_find(&parser->compiler->types, name) ?:
		       visible_library_type(parser->compiler, name);
}

void hide_library_type(struct compiler *compiler, const char *name)
{
	if (visible_library_type(compiler, name))
		*arena_append(compiler->arena, compiler->hidden_types,
			      compiler->hidden_type_count) = name;
}

static bool is_qualifier(const char *word)
{
	return has_word("const volatile restrict", word);
}

bool is_type_word(const struct parser *parser, const char *word)
{
	return specifier_of(word) != SPECIFIERS || is_qualifier(word) ||
	       strcmp(word, "enum") == 0 || type_named(parser, word);
}

bool parser_at_type(const struct parser *parser)
{
	return parser->token.kind == TOKEN_NAME && is_type_word(parser, parser->token.text);
}

/* D accepts them, and gives them no meaning. */
static void skip_qualifiers(struct parser *parser)
{
	while (parser->token.kind == TOKEN_NAME && is_qualifier(parser->token.text))
		parser_advance(parser);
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

	while (parser->token.kind == TOKEN_NAME && specifier_of(parser->token.text) != SPECIFIERS) {
		counts[specifier_of(parser_advance(parser).text)]++;
		skip_qualifiers(parser);
	}
	if (parser->token.kind == TOKEN_NAME)
		unsupported_keyword(parser->compiler, parser->token.at, parser->token.text);
	if (!is_valid(counts))
		compile_fail(parser->compiler, at, "these words do not make a type");
	return type_integer(size_of(counts), !counts[UNSIGNED]);
}

static struct type parse_unqualified(struct parser *parser)
{
	struct token token = parser->token;
	const struct type *named;

	if (token.kind != TOKEN_NAME)
		parser_fail(parser, "a type");
	if (specifier_of(token.text) != SPECIFIERS)
		return parse_specifiers(parser);
	if (parser_accept(parser, "enum")) {
		parse_enum(parser);
		return type_int();
	}
	unsupported_keyword(parser->compiler, token.at, token.text);
	named = type_named(parser, token.text);
	if (!named)
		compile_fail(parser->compiler, token.at, "unknown type '%s'", token.text);
	parser_advance(parser);
	return *named;
}

struct type parse_base_type(struct parser *parser)
{
	struct type type;

	skip_qualifiers(parser);
	type = parse_unqualified(parser);
	skip_qualifiers(parser);
	return type;
}

struct type parse_stars(struct parser *parser, struct type base)
{
	while (parser_accept(parser, "*")) {
		base = (struct type){ .kind = TYPE_INTEGER, .size = 8, .is_pointer = true };
		skip_qualifiers(parser);
	}
	return base;
}

struct type parse_type(struct parser *parser)
{
	return parse_stars(parser, parse_base_type(parser));
}
