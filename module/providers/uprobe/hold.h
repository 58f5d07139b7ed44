/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * A hold keeps a thread waiting at a DTP_SITE_HOLD until the reader releases it. Holds are counted,
 * and write no record, so a full ring cannot lose one.
 */
#ifndef DTP_PROVIDERS_UPROBE_HOLD_H
#define DTP_PROVIDERS_UPROBE_HOLD_H

#include "ring/stream.h"

struct dtp_holds {
	atomic64_t count, released, lost;
	bool stalled; /* a hold has timed out, so no thread waits until the next release */
	wait_queue_head_t threads;
};

static inline bool dtp_holds_pending(const struct dtp_holds *holds)
{
	return atomic64_read(&holds->released) < atomic64_read(&holds->count);
}

/* Returns once released, killed, stopped or out of time. */
void dtp_hold(struct dtp_holds *holds, struct dtp_stream *stream);
int dtp_holds_release(struct dtp_holds *holds, u64 count);

#endif
