/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* profctl record: samples into a file. */
#ifndef PROFCTL_CMD_RECORD_H
#define PROFCTL_CMD_RECORD_H

#include "cmd/record_run.h"

/* Records, prints all that there is to say, and returns the exit status. */
int record_and_tell(const struct flags *flags, const struct record_listener *listener,
		    bool *has_failed);

/* Tells of a write error, and returns the exit status. */
int record_flush_output(void);

#endif
