/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * One walk through user memory, as the uapi header describes it. It is how the reader gets an
 * interpreter's frames, while the module knows no language: it only follows pointers and copies.
 *
 * Nothing that it reads is trusted. A pointer is only ever an address to copy from, and every block
 * takes room, so a cycle ends when the room does.
 */
#ifndef DTP_WALKS_WALK_H
#define DTP_WALKS_WALK_H

#include <linux/dtrace_profile.h>
#include <linux/types.h>

#define DTP_SEEN_SLOTS 16384

struct dtp_walk {
	u64 id, key;
	u32 count;
	struct dtp_step steps[DTP_MAX_STEPS];
};

struct dtp_walk_start {
	struct dtp_origins origins;
	u64 salt; /* what was seen with another salt counts as new */
	u32 *seen; /* DTP_SEEN_SLOTS hashes, for DTP_STEP_ONCE */
};

/* Only a walk that passes this may be taken. */
bool dtp_walk_is_valid(const struct dtp_walk *walk);

/*
 * Probe context. Writes a section of at most room bytes, and returns its size; or 0 if none fits.
 */
u32 dtp_walk_take(const struct dtp_walk *walk, const struct dtp_walk_start *start,
		  struct dtp_walked *out, u32 room);

#endif
