/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* profctl record: samples into a file. */
#ifndef PROFCTL_CMD_RECORD_H
#define PROFCTL_CMD_RECORD_H

#include "cmd/record_run.h"

int record_command(int argc, char **argv);

/* Parses record's options, and deals with --help and with bad usage. Returns the exit status. */
int record_with_flags(int argc, char **argv, void (*print_help)(void),
		      int (*run)(const struct record_flags *flags));

/* Records, prints all that there is to say, and returns the exit status. */
int record_and_tell(const struct record_flags *flags, const struct record_listener *listener,
		    bool *has_failed);

/* Tells of a write error, and returns the exit status. */
int record_flush_output(void);

#endif
