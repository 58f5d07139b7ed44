/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* How the values of options are spelled. */
#ifndef PROFCTL_D_OPTION_SYNTAX_H
#define PROFCTL_D_OPTION_SYNTAX_H

#include <stdbool.h>
#include <stdint.h>

struct option_syntax {
	const char *expected;
	const char *unit;
	bool is_switch; /* the bare name means 1, and the field is a bool */
	bool (*parse)(const char *text, uint64_t *value);
	const char *const *words; /* instead of parse: the value is the word's place in this list */
};

extern const struct option_syntax syntax_switch, syntax_boolean;
extern const struct option_syntax syntax_count, syntax_size, syntax_rate;
extern const struct option_syntax syntax_text, syntax_version;

/* The text is NULL for an option that was given with no '='. */
bool option_syntax_parse(const struct option_syntax *syntax, const char *text, uint64_t *value);

#endif
