/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The -C flag: a script goes through the system's C preprocessor. */
#ifndef PROFCTL_CMD_SCRIPT_CPP_H
#define PROFCTL_CMD_SCRIPT_CPP_H

#include <stdbool.h>

#include "d/source.h"

struct cpp_flags {
	bool enabled;
	const char *path; /* NULL for the cpp in PATH */
	const char **words; /* from -D, -U, -I and the like, in order */
	size_t word_count;
};

/* Takes a setting of -x, such as define=X. Returns false if it is not one for cpp. */
bool script_cpp_take_setting(struct cpp_flags *flags, const char *setting, struct arena *arena);

/* Replaces the source's text with one in the arena. What cpp has to say goes to stderr. */
must_check struct error *script_cpp(const struct cpp_flags *flags, struct source *source,
				    struct arena *arena);

#endif
