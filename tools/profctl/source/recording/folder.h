/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Folders of recordings. A rotated file is named profctl-HOST-START-SERIES.rec, with its start in
 * UTC. The files of one series follow each other, so their names tell which hold a given time.
 */
#ifndef PROFCTL_SOURCE_RECORDING_FOLDER_H
#define PROFCTL_SOURCE_RECORDING_FOLDER_H

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"
#include "base/memory.h"

/* A host's name, with '_' for each byte that a file's name or a label should not have. */
struct host_label {
	char text[65];
};

struct host_label host_label(const char *host);

struct rotated_name {
	struct host_label host;
	int64_t start; /* since 1970; the name has it in whole milliseconds */
	uint32_t series;
};

/* The caller frees it. */
char *rotated_name_text(const struct rotated_name *name);

/* Takes only what rotated_name_text() gives. */
bool rotated_name_parse(struct rotated_name *name, const char *text);

/* The names in a folder, in order. A zeroed one is empty. */
struct listing {
	ARRAY(char *, name);
};

/* Deinit it even after an error. */
must_check struct error *listing_init(struct listing *listing, int folder);
void listing_deinit(struct listing *listing);

#endif
