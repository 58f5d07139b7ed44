/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* A recording's outer layer: its magic and version, and then compressed chunks. */
#ifndef PROFCTL_SOURCE_RECORDING_CHUNKS_H
#define PROFCTL_SOURCE_RECORDING_CHUNKS_H

#include <errno.h>
#include <stdio.h>
#include <zstd.h>

#include "base/error.h"
#include "base/memory.h"
#include "source/recording/format.h"

static inline bool is_lack_of_room(int code)
{
	return code == ENOSPC || code == EDQUOT;
}

/* What to try when the disk is full. A zeroed one tries nothing. */
struct room_maker {
	bool (*make_room)(void *context); /* returns whether to write again */
	void *context;
};

struct chunk_writer {
	struct room_maker room;
	int fd;
	int failure; /* an errno value; nothing may follow a chunk that was cut */
	ZSTD_CCtx *zstd;
};

/* Writes the start of the file. */
void chunk_writer_init(struct chunk_writer *writer, int fd, struct room_maker room);
void chunk_writer_deinit(struct chunk_writer *writer);

/* Empties the contents into a chunk, unless there are none. */
void chunk_write(struct chunk_writer *writer, struct packer *contents);

struct file_chunk {
	uint64_t number;
	uint64_t start, end; /* in the file */
	uint32_t checksum; /* its last bytes, which tell it from another in its place */
	bool has_samples, has_hits; /* for the reader's user to note */
};

struct chunk_reader {
	ARRAY(struct file_chunk, chunk); /* the sound ones, once each, in the order of writing */
	bool is_numbered; /* chunks have numbers since version 1.2 */
	bool is_stranded; /* there are more samples past a gap, which cannot be used */
	char *flaw; /* the first thing that was found wrong, or NULL */

	FILE *file;
	const char *path; /* in its place, once it has been closed */
	bool is_seekable;
	ZSTD_DCtx *zstd;
	struct packer window; /* the part of the file that is in memory; all of a pipe's bytes */

	/* These are for the search for chunks. */
	uint64_t start, end; /* of the last one found */
	size_t at; /* where in the window the file's byte at end is */
	struct packer contents;
	uint64_t identity; /* of the recording, as the first chunk has it */
	uint64_t effort; /* bytes that have been unpacked or tried */
	bool has_skipped; /* some bytes before the last chunk are in none */
};

/* Reads the whole file once, to list its chunks. Deinit it even after an error. */
must_check struct error *chunk_reader_init(struct chunk_reader *reader, const char *path);
void chunk_reader_deinit(struct chunk_reader *reader);

/*
 * For one reader among thousands: frees what only the search needed. Given the path, it also closes
 * the file, and opens that for each chunk.
 */
void chunk_reader_rest(struct chunk_reader *reader, const char *path);

/* False if the file has been overwritten since. */
bool chunk_read(struct chunk_reader *reader, const struct file_chunk *chunk,
		struct packer *contents);

/* The problem goes on from "the chunk at byte N". */
void chunk_note_flaw(struct chunk_reader *reader, uint64_t start, const char *problem);

/* The error for a problem that leaves nothing to read. */
must_check struct error *chunk_damage(uint64_t start, const char *problem);

/* A small file may not ask for much memory or time. */
bool chunk_is_affordable(const struct chunk_reader *reader, uint64_t bytes);
#define TOO_COSTLY "it expands to far more than its size can hold"

#endif
