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

/* Replaces the source's text with one in the arena. What cpp has to say goes to stderr. */
must_check struct error *script_cpp(const struct cpp_flags *flags, struct source *source,
				    struct arena *arena);

#endif
