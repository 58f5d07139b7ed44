/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* A site's arguments: read while the task may still fault, then put into its record. */
#ifndef DTP_FETCH_H
#define DTP_FETCH_H

#include <linux/dtrace_profile.h>
#include <linux/ptrace.h>

struct dtp_fetched {
	const struct dtp_fetch *fetches;
	u32 count, site, faults;
	u32 size; /* of its sections */
	u64 values[DTP_MAX_FETCHES];
	struct {
		u16 length, flags;
	} strings[DTP_MAX_FETCHES];
};

bool dtp_fetch_is_valid(const struct dtp_fetch *fetch);
u32 dtp_fetch_max_size(const struct dtp_fetch *fetches, u32 count);

/* Takes fetches, count and site as set. May sleep, since it pages in all that it will need. */
void dtp_fetch(struct dtp_fetched *fetched, struct pt_regs *regs);

/* Probe context. Returns the size of the sections, which is at most fetched->size. */
u32 dtp_fetch_write(void *out, const struct dtp_fetched *fetched);

#endif
