/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The records that wait for the sink, in batches. A sink that keeps up borrows each batch where it
 * lies, in the module's rings. Those of one that lags are copied out, into memory that is taken as
 * they come and given back as they go. The caller does the locking.
 */
#ifndef PROFCTL_SOURCE_DEVICE_BACKLOG_H
#define PROFCTL_SOURCE_DEVICE_BACKLOG_H

#include "source/device/rings.h"

struct chunk;

/* What the rings held that was older than one watermark. */
struct batch {
	struct batch *next;
	struct chunk *chunk;
	size_t bytes; /* of our own memory */
	struct dtp_sync sync;
	uint32_t ring_count;
	struct ring rings[]; /* its part of each that held anything, in the order of their CPUs */
};

struct backlog {
	struct batch *oldest, *newest;
	struct chunk *filling, *spare;
	uint64_t bytes, most_bytes;
	uint64_t refused_bytes; /* of the last batch, if it could not be added */
	struct ring *sources;
	uint32_t source_count;
	uint64_t *due_bytes; /* of each source, while a batch is made */
};

void backlog_init(struct backlog *backlog, struct ring *sources, uint32_t source_count,
		  uint64_t most_bytes);
void backlog_deinit(struct backlog *backlog);

/* Whether the last batch was refused, and would be again. The cap never refuses a first one. */
static inline bool backlog_is_full(const struct backlog *backlog)
{
	return backlog->oldest && backlog->refused_bytes &&
	       backlog->bytes + backlog->refused_bytes > backlog->most_bytes;
}

/*
 * Each makes the records older than the watermark the newest batch, or returns false for want of
 * room or memory. The first is for an empty backlog. The second needs backlog_repay() before it.
 */
bool backlog_borrow(struct backlog *backlog, const struct dtp_sync *sync);
bool backlog_copy(struct backlog *backlog, const struct dtp_sync *sync);

/*
 * Gives a borrowed batch's room back to the sources, even while another thread is reading it. Each
 * of those sources is left unmapped. Returns false for want of memory.
 */
bool backlog_repay(struct backlog *backlog);

void backlog_remove_oldest(struct backlog *backlog);

/* Whether any unread record matches, here or still in a source. */
bool backlog_holds(const struct backlog *backlog, record_test *matches, const void *context);

#endif
