/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* A client of Pyroscope's POST /ingest. One thread may use it at a time. */
#ifndef PROFCTL_CMD_ALWAYS_ON_INGEST_H
#define PROFCTL_CMD_ALWAYS_ON_INGEST_H

#include <stdatomic.h>

#include "cmd/options.h"

struct ingest;

/*
 * Loads libcurl, checks the URL and reads the credentials. It sends nothing. A request is given up
 * once the monotonic clock has passed *deadline. Call ingest_destroy() either way.
 */
must_check struct error *ingest_create(struct ingest **ingest, const struct flags *flags,
				       const atomic_uint_least64_t *deadline);
void ingest_destroy(struct ingest *ingest);

/* If the server has answered with anything but success, the error's code is the HTTP status. */
must_check struct error *ingest_post(struct ingest *ingest, const struct run *run,
				     const void *pprof, size_t length);

#endif
