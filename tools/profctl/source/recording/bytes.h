/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The numbers, texts and spans that a recording is made of. */
#ifndef PROFCTL_SOURCE_RECORDING_BYTES_H
#define PROFCTL_SOURCE_RECORDING_BYTES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A zeroed one is empty. */
struct packer {
	uint8_t *bytes;
	size_t length, capacity;
};

void packer_deinit(struct packer *packer);
void pack_number(struct packer *packer, uint64_t number);
void pack_signed(struct packer *packer, int64_t number);
void pack_span(struct packer *packer, const void *bytes, size_t length);

/* What is past MAX_TEXT_BYTES is cut. */
void pack_text(struct packer *packer, const char *text);

/* Moves all of part into a span. */
void pack_part(struct packer *packer, struct packer *part);

/*
 * The one cursor over untrusted bytes. What cannot be read, or is out of range, comes back as zero
 * or empty and sets *problem: check that before using a result as a position.
 */
struct unpacker {
	const uint8_t *next;
	size_t left;
	const char **problem; /* the first; shared with the spans inside */
};

/* Returns whether there has been no problem, this one included. */
static inline bool unpack_require(struct unpacker *from, bool holds, const char *problem)
{
	if (!holds && !*from->problem)
		*from->problem = problem;
	return holds && !*from->problem;
}

static inline bool unpack_ok(const struct unpacker *from)
{
	return !*from->problem;
}

uint64_t unpack_number(struct unpacker *from);
int64_t unpack_signed(struct unpacker *from);
uint64_t unpack_below(struct unpacker *from, uint64_t limit, const char *problem);
uint32_t unpack_u32(struct unpacker *from);
struct unpacker unpack_span(struct unpacker *from);

/* Copies a span of at most size bytes, and returns its length. */
size_t unpack_into(struct unpacker *from, void *out, size_t size);

/* The caller frees it. */
char *unpack_text(struct unpacker *from);

#endif
