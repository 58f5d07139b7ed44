/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The contents of the files of a CTF trace. */
#ifndef PROFCTL_OUTPUT_FORMATS_CTF_STREAM_H
#define PROFCTL_OUTPUT_FORMATS_CTF_STREAM_H

#include <stdio.h>

#include "output/frames.h"

#define CTF_SIGNATURE "/* CTF 1.8 */\n/* Written by profctl. */\n"

/* At the same time a loss comes first: it is reported with the sample that follows it. */
enum ctf_item_kind {
	ITEM_LOSS,
	ITEM_HIT_LOSS,
	ITEM_SAMPLE,
	ITEM_HIT,
};

struct ctf_item {
	uint64_t time;
	uint32_t position; /* in the profile's list of its kind */
	uint16_t cpu;
	uint8_t kind;
};

struct ctf_trace {
	struct frames frames;
	struct ctf_item *items; /* by CPU, and then by time */
	size_t count;
	struct ctf_stack {
		uint32_t first_sample;
		uint32_t leaf; /* a frame */
	} * stacks;
	char **texts; /* for each frame */
};

void ctf_trace_init(struct ctf_trace *trace, const struct profile *profile);
void ctf_trace_deinit(struct ctf_trace *trace);

void ctf_print_metadata(FILE *out, const struct profile *profile);

/* Writes the stream of the CPU whose items start there, and returns where the next one's do. */
size_t ctf_print_stream(FILE *out, struct ctf_trace *trace, size_t first);

#endif
