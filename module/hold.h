/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Keeps a thread at a DTP_SITE_HOLD until the reader has seen to it. Holds are counted and not
 * recorded, so a full ring cannot lose one.
 */
#ifndef DTP_HOLD_H
#define DTP_HOLD_H

#include "stream.h"

struct dtp_holds {
	atomic64_t count, released, lost;
	bool stalled; /* one has timed out, so no thread waits until the reader is back */
	wait_queue_head_t threads;
};

static inline bool dtp_holds_wait(const struct dtp_holds *holds)
{
	return atomic64_read(&holds->released) < atomic64_read(&holds->count);
}

/* Returns once released, killed, stopped or out of time. */
void dtp_hold(struct dtp_holds *holds, struct dtp_stream *stream);
int dtp_holds_release(struct dtp_holds *holds, u64 count);

#endif
