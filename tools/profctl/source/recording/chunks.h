/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* A recording's outer layer: its magic and version, and then compressed chunks. */
#ifndef PROFCTL_SOURCE_RECORDING_CHUNKS_H
#define PROFCTL_SOURCE_RECORDING_CHUNKS_H

#include <stdio.h>
#include <zstd.h>

#include "base/error.h"
#include "source/recording/bytes.h"

struct chunk_writer {
	int fd;
	int failure; /* an errno value; nothing may follow a chunk that was cut */
	ZSTD_CCtx *zstd;
};

/* Writes the start of the file. */
void chunk_writer_init(struct chunk_writer *writer, int fd);
void chunk_writer_deinit(struct chunk_writer *writer);

/* Empties the contents into a chunk, unless there are none. */
void chunk_write(struct chunk_writer *writer, struct packer *contents);

struct chunk_reader {
	FILE *file;
	uint64_t start, end; /* of the last chunk, in the file */
	ZSTD_DCtx *zstd;
	struct packer window, contents; /* the window is the part of the file in memory */
	size_t at; /* where in the window the file's byte at end is */
	uint64_t wasted; /* bytes that were unpacked in vain */
	bool has_skipped; /* some bytes before the last chunk are in none */
	char *flaw; /* the first thing that was found wrong, or NULL */
};

/* Checks the start of the file. Deinit it even after an error. */
must_check struct error *chunk_reader_init(struct chunk_reader *reader, const char *path);
void chunk_reader_deinit(struct chunk_reader *reader);

/* Fills reader->contents from the next sound chunk, past any damage, or clears *found. */
must_check struct error *chunk_read(struct chunk_reader *reader, bool *found);

/* The problem goes on from "the chunk at byte N". */
void chunk_note_flaw(struct chunk_reader *reader, uint64_t start, const char *problem);

/* The error for a problem that leaves nothing to read. */
must_check struct error *chunk_damage(uint64_t start, const char *problem);

/* A small file may not ask for much memory or time. */
bool chunk_is_affordable(const struct chunk_reader *reader, uint64_t bytes);
#define TOO_COSTLY "it expands to far more than its size can hold"

#endif
