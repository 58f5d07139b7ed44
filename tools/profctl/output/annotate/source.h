/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The text of source lines, where their files are present. */
#ifndef PROFCTL_OUTPUT_ANNOTATE_SOURCE_H
#define PROFCTL_OUTPUT_ANNOTATE_SOURCE_H

#include <stdio.h>

#include <sys/stat.h>

#include "base/arena.h"
#include "base/names.h"
#include "binary/source_map.h"

struct source_files {
	const char *folder; /* the user's, in which any tail of a path is tried first; or NULL */
	const struct stat *author; /* of the debug info that the frames now come from */
	size_t bytes_read, lines_read;
	struct names known;
	struct arena arena;
};

void source_files_init(struct source_files *files, const char *folder);
void source_files_deinit(struct source_files *files);

/* Any bytes, with no indentation and no tabs; empty if it cannot be had. */
const char *source_files_line(struct source_files *files, const struct source_frame *frame);

#endif
