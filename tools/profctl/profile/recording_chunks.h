/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* A recording's outer layer: its magic and version, and then compressed chunks. */
#ifndef PROFCTL_PROFILE_RECORDING_CHUNKS_H
#define PROFCTL_PROFILE_RECORDING_CHUNKS_H

#include <stdio.h>
#include <zstd.h>

#include "base/error.h"
#include "profile/recording_bytes.h"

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
	struct packer packed, contents;
};

/* Checks the start of the file. Deinit it even after an error. */
must_check struct error *chunk_reader_init(struct chunk_reader *reader, const char *path);
void chunk_reader_deinit(struct chunk_reader *reader);

/* Fills reader->contents, or clears *found if no whole chunk is left. */
must_check struct error *chunk_read(struct chunk_reader *reader, bool *found);

/* The error for a problem in the last chunk. */
must_check struct error *chunk_damage(const struct chunk_reader *reader, const char *problem);

#endif
