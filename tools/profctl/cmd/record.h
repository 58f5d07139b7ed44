/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* profctl record: samples into a file. */
#ifndef PROFCTL_CMD_RECORD_H
#define PROFCTL_CMD_RECORD_H

#include "cmd/options.h"

struct record_listener {
	/* Sampling runs. The recording's path is NULL for a pipe or a device. */
	void (*started)(void *context, const char *path);
	/* The recording has failed, but its command has yet to end. */
	void (*failed)(void *context);
	void *context;
};

/*
 * Records, prints all that there is to say, and returns the exit status. The listener may be NULL.
 */
int record_and_tell(const struct flags *flags, const struct record_listener *listener,
		    bool *has_failed);

/* Tells of a write error, and returns the exit status. */
int record_flush_output(void);

#endif
