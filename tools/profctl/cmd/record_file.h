/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The file that a recording goes to. It takes its name only once sampling has begun. */
#ifndef PROFCTL_CMD_RECORD_FILE_H
#define PROFCTL_CMD_RECORD_FILE_H

#include <stdbool.h>

#include "base/error.h"

struct record_file {
	int fd; /* -1 before it is open */
	char *path; /* where it is at present; NULL for a pipe or a device */
};

/* Checks that the name can be taken, and creates a file beside it. */
must_check struct error *record_file_open(struct record_file *file, const char *name);

/* What had the name is renamed, and the user is told. */
must_check struct error *record_file_take_name(struct record_file *file, const char *name);

/*
 * The same two steps for the recording that this output will be made from. It takes the default
 * name in the output's folder, or else, as when another profctl records there, keeps its own.
 */
must_check struct error *record_file_open_beside(struct record_file *file, const char *output);
void record_file_name_beside(struct record_file *file, const char *output);

/* Renames an earlier run's output, as for a recording. */
must_check struct error *record_file_keep_output(const char *output);

void record_file_remove(struct record_file *file);
void record_file_deinit(struct record_file *file);

/* Under sudo, gives a new file, or a new folder and its files, to the user who ran sudo. */
void record_file_hand_over(const char *path);
bool record_file_hand_over_fd(int fd);

#endif
