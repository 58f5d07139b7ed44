/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* libdebuginfod, loaded only when it is wanted: it brings in curl and some thirty libraries. */
#ifndef PROFCTL_BINARY_DOWNLOAD_H
#define PROFCTL_BINARY_DOWNLOAD_H

#include "base/error.h"
#include "binary/object.h"

struct downloader;

/* It holds no descriptor, since thousands may wait to be used. */
struct download {
	struct build_id id;
	char *path; /* in the cache, or NULL; the owner frees it */
	int failure; /* 0 also if no server has the file */
};

bool downloader_has_servers(void);

/* Sets *downloader even on failure. */
must_check struct error *downloader_create(struct downloader **downloader);
void downloader_destroy(struct downloader *downloader);

/* Blocks. */
void downloader_get(struct downloader *downloader, struct download *download);

/* These two are for other threads. Progress is in bytes of the current file. */
void downloader_cancel(struct downloader *downloader);
long downloader_progress(const struct downloader *downloader);

/* NULL unless the file has come and has the right build-id. */
struct object *download_open(const struct download *download);
const char *download_failure_text(int failure);

#endif
