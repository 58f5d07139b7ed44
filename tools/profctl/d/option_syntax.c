// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "d/option_syntax.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/memory.h"
#include "base/units.h"
#include "providers/probe_name.h"

static bool parse_word(const char *const *words, const char *text, uint64_t *value)
{
	for (*value = 0; words[*value]; ++*value)
		if (strcasecmp(words[*value], text) == 0)
			return true;
	return false;
}

static bool parse_boolean(const char *text, uint64_t *value)
{
	static const char *const pairs[] = {
		"0",	   "1",	     "false",	 "true",    "no",    "yes", "off", "on",
		"disable", "enable", "disabled", "enabled", "unset", "set", NULL,
	};
	bool known = parse_word(pairs, text, value);

	*value %= 2;
	return known;
}

static bool parse_count(const char *text, uint64_t *value)
{
	char *end;

	errno = 0;
	*value = strtoull(text, &end, 0);
	return isdigit((unsigned char)*text) && !*end && !errno;
}

/* A rate is spelled as it is in a probe's name. */
static bool parse_rate(const char *text, uint64_t *value)
{
	char *name = xasprintf("tick-%s", text);
	enum dtp_probe_kind kind;
	struct error *error = probe_name_parse(name, &kind, value);
	bool parsed = !error;

	error_destroy(error);
	free(name);
	return parsed;
}

static bool parse_text(const char *text, uint64_t *value)
{
	*value = strlen(text);
	return *value;
}

static bool parse_version(const char *text, uint64_t *value)
{
	for (int part = 0; part < 3 && units_take_decimal(&text, value); part++, text++)
		if (*text != '.')
			return !*text;
	return false;
}

const struct option_syntax syntax_switch = { .expected = "no value", .is_switch = true };
const struct option_syntax syntax_boolean = {
	.expected = "true, false or no value",
	.is_switch = true,
	.parse = parse_boolean,
};
const struct option_syntax syntax_count = { .expected = "a whole number", .parse = parse_count };
const struct option_syntax syntax_size = {
	.expected = "a size such as 512k or 4m",
	.unit = " bytes",
	.parse = units_parse_size,
};
const struct option_syntax syntax_rate = {
	.expected = "a rate such as 10hz or 100ms",
	.unit = " ns",
	.parse = parse_rate,
};
const struct option_syntax syntax_text = { .expected = "a value", .parse = parse_text };
const struct option_syntax syntax_version = {
	.expected = "a version such as 1.6",
	.parse = parse_version,
};

bool option_syntax_parse(const struct option_syntax *syntax, const char *text, uint64_t *value)
{
	*value = 1;
	if (!text)
		return syntax->is_switch;
	if (syntax->words)
		return parse_word(syntax->words, text, value);
	return syntax->parse && syntax->parse(text, value);
}
