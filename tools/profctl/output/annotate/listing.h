/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* One copy of a function, with its samples, as text. */
#ifndef PROFCTL_OUTPUT_ANNOTATE_LISTING_H
#define PROFCTL_OUTPUT_ANNOTATE_LISTING_H

#include "output/annotate/code.h"
#include "output/annotate/source.h"
#include "profile/totals.h"

struct heat {
	struct tally self;
	struct tally under; /* in what was called from here, or in the kernel on its behalf */
	const struct profile_stack *last_seen; /* so that recursion counts once */
};

struct block {
	size_t first, count; /* of its instructions */
	struct heat heat;
};

struct listing {
	struct code code;
	struct heat *heats; /* one for each instruction */
	struct block *blocks;
	size_t block_count;
	struct tally whole; /* what shares are of */
	struct source_map *sources; /* or NULL */
};

/* The hottest blocks, all if top is 0, and then every block with its instructions. */
void listing_print(FILE *out, const struct listing *listing, struct source_files *files,
		   size_t top);

#endif
