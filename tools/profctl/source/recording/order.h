/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Gives a recording's sound chunks once each, in the order in which they were written. */
#ifndef PROFCTL_SOURCE_RECORDING_ORDER_H
#define PROFCTL_SOURCE_RECORDING_ORDER_H

#include "profile/profile.h"
#include "source/recording/chunks.h"

struct numbered_chunk {
	uint64_t number;
	uint64_t start; /* in the file */
	struct packer contents;
};

/* Zero it, and init its reader. Flaws are noted there. */
struct chunk_order {
	struct chunk_reader chunks;
	uint64_t recording, next; /* as the first chunk has it; the number that is due */
	bool has_begun, is_numbered; /* chunks have numbers since version 1.2 */
	bool is_stranded; /* the reader's chunk is sound, but cannot be used */
	struct table seen; /* hashes, for chunks with no numbers */
	/* The rest of the file, sorted, once a chunk has come out of turn. */
	PROFILE_LIST(numbered_chunk, rest);
	size_t given;
	struct numbered_chunk current;
};

void chunk_order_deinit(struct chunk_order *order);

/* Sets *chunk, which lasts until the next call, or to NULL if none is left that can be used. */
must_check struct error *chunk_order_next(struct chunk_order *order,
					  const struct numbered_chunk **chunk);

/* After the last chunk: whether later ones hold samples that cannot be used. */
bool chunk_order_is_stranded(struct chunk_order *order);

#endif
