/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Fetches debug files from the servers in DEBUGINFOD_URLS, on a thread of its own. */
#ifndef PROFCTL_BINARY_DEBUGINFOD_H
#define PROFCTL_BINARY_DEBUGINFOD_H

#include "base/notice.h"
#include "binary/object.h"

struct fetcher;
struct fetch;

/*
 * Returns NULL if the variable is unset or empty, or (with a notice) if the library is missing.
 * Notices always come on the thread that calls these functions.
 */
struct fetcher *fetcher_create(struct notifier notifier);

/* Abandons the fetches that are left, and frees them all. Takes NULL. */
void fetcher_destroy(struct fetcher *fetcher);

/*
 * Returns at once, and asks only once for each build-id. NULL if the id is no GNU build-id, or if
 * too many have been asked for. The name is for reports.
 */
struct fetch *fetcher_add(struct fetcher *fetcher, const struct build_id *id, const char *name);

/* Waits for all that were added, reporting progress. */
void fetcher_wait(struct fetcher *fetcher);

bool fetch_is_done(const struct fetch *fetch);

/* Never waits. NULL unless the file has come and its build-id matches. Takes NULL. */
struct object *fetch_open(const struct fetch *fetch);

#endif
