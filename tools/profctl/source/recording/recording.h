/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Recordings: a profile in a file, written as it grows. Documentation/recording.md has the format.
 */
#ifndef PROFCTL_SOURCE_RECORDING_RECORDING_H
#define PROFCTL_SOURCE_RECORDING_RECORDING_H

#include "base/error.h"
#include "profile/profile.h"

struct recording_writer;

/* Writes the header to the descriptor, which stays the caller's. The profile must outlast it. */
must_check struct error *recording_writer_create(struct recording_writer **writer, int fd,
						 struct profile *profile);
void recording_writer_destroy(struct recording_writer *writer);

/*
 * Writes all that is new in the profile, also the places that have since been given another
 * function, and then removes its samples, hits and losses. What has been written can be read.
 */
must_check struct error *recording_flush(struct recording_writer *writer);

/* Flushes, and marks the recording as whole. */
must_check struct error *recording_finish(struct recording_writer *writer);

/*
 * Fills an empty profile, with its lost time. For a recording that is damaged, was cut short or is
 * still being written, it gives what is there and sets *warning, for the caller to free; otherwise
 * that is NULL.
 */
must_check struct error *recording_read(struct profile *profile, const char *path, char **warning);

/* The same, with only the samples that the file has. */
must_check struct error *recording_read_as_is(struct profile *profile, const char *path,
					      char **warning);

#endif
