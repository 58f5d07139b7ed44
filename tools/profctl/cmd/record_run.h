/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* One recording, from opening the device to a whole file. */
#ifndef PROFCTL_CMD_RECORD_RUN_H
#define PROFCTL_CMD_RECORD_RUN_H

#include "cmd/options.h"
#include "cmd/record_file.h"
#include "cmd/record_progress.h"

struct record_listener {
	/* Sampling runs. The recording's path is NULL for a pipe or a device. */
	void (*started)(void *context, const char *path);
	/* The recording has failed, but its command has yet to end. */
	void (*failed)(void *context);
	void *context;
};

struct record_result {
	struct record_file file; /* for the caller to deinit; it has no path after a failed start */
	struct record_progress progress;
	int status; /* the command's; 126 or 127 if it could not be run */
};

/* The listener may be NULL. */
must_check struct error *record_run(const struct flags *flags,
				    const struct record_listener *listener,
				    struct record_result *result);

#endif
