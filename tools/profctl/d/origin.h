/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Where a place in a source came from, by the line markers of cpp and of #line. */
#ifndef PROFCTL_D_ORIGIN_H
#define PROFCTL_D_ORIGIN_H

#include <stdbool.h>
#include <stdint.h>

#include "d/source.h"

struct origin {
	char *file; /* NULL for the source's own; the caller frees it */
	uint64_t line;
	struct location at; /* in the text as it was before cpp, where the two can be lined up */
};

/* Whether the line is '# N "FILE"' or '#line N "FILE"', with or without the file. */
bool origin_is_marker(const char *line);

struct origin origin_of(struct location at);

#endif
