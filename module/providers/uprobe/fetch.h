/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * A site's arguments. They are read in two steps: first while the task may still take page faults,
 * and then into the record, in probe context.
 */
#ifndef DTP_PROVIDERS_UPROBE_FETCH_H
#define DTP_PROVIDERS_UPROBE_FETCH_H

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

/* The caller sets fetches, count and site. May sleep, to page in all that the record will need. */
void dtp_fetch(struct dtp_fetched *fetched, struct pt_regs *regs);

/* Probe context. Returns the size of the sections, which is at most fetched->size. */
u32 dtp_fetch_write(void *out, const struct dtp_fetched *fetched);

#endif
