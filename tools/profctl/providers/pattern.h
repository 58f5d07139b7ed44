/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Probe descriptions: PROVIDER:MODULE:FUNCTION:NAME. */
#ifndef PROFCTL_PROVIDERS_PATTERN_H
#define PROFCTL_PROVIDERS_PATTERN_H

#include "providers/interest.h"

#define PATTERN_FIELDS 4

/*
 * Cuts the text, in place, into the first field_count fields. They fill from the right. Returns
 * false if there are too many.
 */
bool probe_pattern_split(struct probe_pattern *pattern, char *text, int field_count);

static inline bool probe_pattern_parse(struct probe_pattern *pattern, char *text)
{
	return probe_pattern_split(pattern, text, PATTERN_FIELDS);
}

bool pattern_is_glob(const char *field);
bool pattern_field_matches(const char *field, const char *text);

/* Puts a dash for each double underscore, in place, and returns the name. */
char *pattern_dash(char *name);

/* "a.out" is the program, and "libc" or "libc.so" will do for "libc.so.6". */
bool pattern_module_matches(const char *field, const char *name, bool is_program);

#endif
