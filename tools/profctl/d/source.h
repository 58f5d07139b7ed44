/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The text of a program, and errors that point into it. */
#ifndef PROFCTL_D_SOURCE_H
#define PROFCTL_D_SOURCE_H

#include <stdbool.h>
#include <stddef.h>

#include "base/arena.h"
#include "base/error.h"

#define MAX_SOURCE_BYTES (1 << 20)

/* What the last field of each probe description is. */
enum probe_form {
	FORM_NAME, /* -n and -s */
	FORM_FUNCTION, /* -f */
	FORM_MODULE, /* -m */
	FORM_PROVIDER, /* -P */
	FORM_ID, /* -i */
};

/* One -n, -s or the like. */
struct source {
	const char *path; /* NULL for text from the command line */
	const char *text;
	size_t length;
	enum probe_form form;
	const struct source *before_cpp; /* if the text is what cpp made of that one */
};

struct location {
	const struct source *source;
	size_t offset;
};

/* A NUL-terminated copy with no byte-order mark, whose lines all end in a plain newline. */
struct source source_normalized(const struct source *source, struct arena *arena);

/* Names the source, says why it failed, and marks the place on its line. */
must_check struct error *source_error(struct location at, const char *why);

/* What is wrong with the source as a whole. */
must_check struct error *source_rejected(const struct source *source, const char *why);

/* "description 'TEXT'" or "script 'PATH'". The caller frees it. */
char *source_title(const struct source *source);

/* Whether the line is '# N "FILE"' or '#line N "FILE"', with or without the file. */
bool origin_is_marker(const char *line);

#endif
