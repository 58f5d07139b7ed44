/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* A profile keeps no mappings, so pprof is given ones that lead each address to its file offset. */
#ifndef PROFCTL_OUTPUT_FORMATS_PPROF_MAPPINGS_H
#define PROFCTL_OUTPUT_FORMATS_PPROF_MAPPINGS_H

#include "output/frames.h"

/* Code of one module in which addresses and file offsets go up together. */
struct pprof_mapping {
	const struct profile_module *module;
	uint64_t first, last;
	uint64_t first_offset; /* 0 where there is no file */
};

struct pprof_mappings {
	struct pprof_mapping *items;
	size_t count, capacity;
	struct table ids;
};

void pprof_mappings_init(struct pprof_mappings *mappings);
void pprof_mappings_deinit(struct pprof_mappings *mappings);

uint64_t pprof_address(const struct profile_place *place);

/* Adds or widens a mapping for a frame that is no mark, and returns its position plus 1. */
uint64_t pprof_mappings_cover(struct pprof_mappings *mappings, const struct frame *frame);

#endif
