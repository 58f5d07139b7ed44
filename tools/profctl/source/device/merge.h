/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Takes the records of many rings, each in time order, in one time order. */
#ifndef PROFCTL_SOURCE_DEVICE_MERGE_H
#define PROFCTL_SOURCE_DEVICE_MERGE_H

#include "source/device/rings.h"

struct merge_cursor;

/* A record's time above its cursor's number, so that a tie goes to the lower ring. */
typedef unsigned __int128 merge_rank;

struct merge {
	struct ring *rings; /* between rounds they may be swapped for others, as many or fewer */
	uint32_t ring_count;
	struct merge_cursor *cursors; /* of the rings that began the round with a record for it */
	size_t cursor_count, winner;
	/* A tournament: node N is the lesser of 2N and 2N + 1, and the cursors are the leaves. */
	merge_rank *tree;
	uint64_t watermark;
	bool corrupt; /* a ring held something that is no record */
};

void merge_init(struct merge *merge, struct ring *rings, uint32_t ring_count);
void merge_deinit(struct merge *merge);

/* Starts on the records older than the watermark. Returns the first, or NULL. */
const struct dtp_record *merge_first(struct merge *merge, uint64_t watermark);

/* Gives the last record's room back to its ring. Returns the next, or NULL. */
const struct dtp_record *merge_next(struct merge *merge);

#endif
