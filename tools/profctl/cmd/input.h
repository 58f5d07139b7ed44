/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* A recording that a command reads, with all that it needs for that. */
#ifndef PROFCTL_CMD_INPUT_H
#define PROFCTL_CMD_INPUT_H

#include "cmd/options.h"
#include "frames/module_files.h"
#include "source/recording/join.h"

/* It must not move. A zeroed one is closed. */
struct input {
	struct store store;
	struct recording recording;
	struct module_files files; /* after input_open_and_name() */
	struct profile profile; /* for the caller to init, if it wants one */
};

/* Call input_close() either way. */
must_check struct error *input_open(struct input *input, const struct recording_request *request);
void input_close(struct input *input);

/* The binaries of this machine and of --binaries. Destroy them even after an error. */
must_check struct error *input_create_binaries(struct binaries **binaries,
					       const struct word_list *offered);

/* Opens one of the flags' recordings, and names what files that have turned up since can name. */
must_check struct error *input_open_and_name(struct input *input, const struct flags *flags,
					     size_t side, struct binaries *binaries);

#endif
