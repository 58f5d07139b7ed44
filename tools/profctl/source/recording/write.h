/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Writes events into a recording, as they come. Documentation/recording.md has the format. */
#ifndef PROFCTL_SOURCE_RECORDING_WRITE_H
#define PROFCTL_SOURCE_RECORDING_WRITE_H

#include "providers/pattern.h"
#include "source/recording/chunks.h"
#include "source/source.h"

struct recording_writer;

/* The store must outlast it. */
struct recording_writer *recording_writer_create(const struct store *store);
void recording_writer_destroy(struct recording_writer *writer);

/* Drops what it has not written, and keeps only its probes. It can then begin another file. */
void recording_writer_reset(struct recording_writer *writer);

void recording_on_full_disk(struct recording_writer *writer, struct room_maker room);

/*
 * Lists a probe, before its first hit and perhaps before recording_begin(). This takes the probe's
 * owner field, and may be repeated. The probe must last until the recording is finished.
 */
void recording_add_probe(struct recording_writer *writer, struct user_probe *probe);

/* Writes the header to the descriptor, which stays the caller's. */
must_check struct error *recording_begin(struct recording_writer *writer, int fd,
					 const struct run *run);

/* A hit has no stack in a recording, unless it is a hook's: then its callee, and its call site. */
void recording_add(struct recording_writer *writer, const struct event *event);

/* For a store that is forgetting, once all else has been kept. The writer keeps nothing. */
void recording_forget(struct recording_writer *writer);

/* Writes all that is new, renamed frames too, up to that time. The file can then be read. */
must_check struct error *recording_flush(struct recording_writer *writer, uint64_t time);

/* The same, and marks the recording as whole. */
must_check struct error *recording_finish(struct recording_writer *writer, uint64_t time);

/* How many of a probe's arguments are kept, at most. */
uint32_t recorded_arguments(const struct user_probe *probe);

#endif
