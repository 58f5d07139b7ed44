// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "lang/options.h"

#include <inttypes.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/units.h"
#include "events/probe_name.h"

struct value_syntax {
	bool (*parse)(const char *text, uint64_t *value);
	const char *expected;
	const char *unit;
};

struct option_rule {
	const char *name;
	size_t offset;
	const struct value_syntax *syntax; /* NULL for a switch */
	uint64_t least, most;
	bool only_raises;
};

static bool parse_count(const char *text, uint64_t *value)
{
	return units_take_decimal(&text, value) && !*text;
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

static bool parse_ustack_mode(const char *text, uint64_t *value)
{
	*value = strcmp(text, "fp") ? USTACK_CFI : USTACK_FP;
	return *value == USTACK_FP || !strcmp(text, "cfi");
}

static const struct value_syntax ustack_mode = { parse_ustack_mode, "cfi or fp", "" };
static const struct value_syntax count = { parse_count, "a whole number", "" };
static const struct value_syntax size = { units_parse_size, "a size such as 512k or 4m", " bytes" };
static const struct value_syntax rate = { parse_rate, "a rate such as 10hz or 100ms", " ns" };

#define OPTION(field) .name = #field, .offset = offsetof(struct options, field)

static const struct option_rule rules[] = {
	{ .name = "agglimit", .offset = offsetof(struct options, aggsize), &size, 1, 1ULL << 40 },
	{ OPTION(aggsize), &size, 1, 1ULL << 40, .only_raises = true },
	{ OPTION(aggsortkey) },
	{ OPTION(aggsortkeypos), &count, 0, INT32_MAX },
	{ OPTION(aggsortpos), &count, 0, INT32_MAX },
	{ OPTION(aggsortrev) },
	{ OPTION(argref) },
	{ OPTION(bufsize), &size, 1, DTP_MAX_RING_BYTES },
	{ OPTION(defaultargs) },
	{ OPTION(destructive) },
	{ .name = "dynvarlimit",
	  .offset = offsetof(struct options, dynvarsize),
	  &size,
	  1,
	  1ULL << 40 },
	{ OPTION(dynvarsize), &size, 1, 1ULL << 40, .only_raises = true },
	{ OPTION(jitter) },
	{ OPTION(jstackframes), &count, 1, DTP_MAX_FRAMES },
	{ OPTION(nofilter) },
	{ OPTION(quiet) },
	{ OPTION(stackframes), &count, 1, DTP_MAX_FRAMES },
	{ OPTION(stackindent), &count, 0, 1024 },
	{ OPTION(strsize), &size, 1, 1 << 20 },
	{ OPTION(switchrate), &rate, 1, DTP_MAX_WAKEUP_NS },
	{ OPTION(ustackframes), &count, 1, DTP_MAX_FRAMES },
	{ OPTION(ustackmode), &ustack_mode, USTACK_CFI, USTACK_FP },
	{ OPTION(ustacksize), &size, 256, DTP_MAX_USER_BYTES },
	{ OPTION(zdefs) },
};

struct options options_default(void)
{
	return (struct options){
		.aggsize = 512 << 20,
		.dynvarsize = 256 << 20,
		.strsize = 256,
		.jstackframes = DTP_MAX_FRAMES,
		.stackframes = 20,
		.stackindent = 14,
		.ustackframes = DTP_MAX_FRAMES,
	};
}

static struct error *set_switch(bool *field, const char *text)
{
	if (text)
		return error_create("this option takes no value");
	*field = true;
	return NULL;
}

static struct error *set_value(const struct option_rule *rule, uint64_t *field, const char *text)
{
	uint64_t value;

	if (!text || !rule->syntax->parse(text, &value))
		return error_create("expected %s", rule->syntax->expected);
	if (value < rule->least || value > rule->most)
		return error_create("must be from %" PRIu64 " to %" PRIu64 "%s", rule->least,
				    rule->most, rule->syntax->unit);
	if (!rule->only_raises || value > *field)
		*field = value;
	return NULL;
}

struct error *options_set(struct options *options, const char *setting)
{
	size_t length = strcspn(setting, "=");
	const char *text = setting[length] ? setting + length + 1 : NULL;

	for (const struct option_rule *rule = rules; rule < rules + ARRAY_SIZE(rules); rule++) {
		void *field = (char *)options + rule->offset;

		if (strlen(rule->name) == length && strncmp(rule->name, setting, length) == 0)
			return rule->syntax ? set_value(rule, field, text) :
					      set_switch(field, text);
	}
	return error_create("no such option; see profctl(1)");
}
