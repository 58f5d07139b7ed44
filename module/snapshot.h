/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Reads the executable mappings of an address space. */
#ifndef DTP_SNAPSHOT_H
#define DTP_SNAPSHOT_H

#include "layouts.h"

/* Bounds the time that a survey or a watch takes. A process may have a million. */
#define DTP_MAX_VMAS 65536

/* What the timer needs to tell whether a layout still holds. It never changes. */
struct dtp_outline {
	u64 layout;
	unsigned long exec_vm; /* this and unmaps are the space's, as they were */
	int unmaps;
	u32 count;
	bool truncated, watched;
	struct rcu_head rcu;
	struct {
		unsigned long start, end;
	} ranges[];
};

/* The caller holds the mmap lock. Gives the outline and *layout, or NULL if there is no room. */
struct dtp_outline *dtp_snapshot(struct dtp_layouts *layouts, struct mm_struct *mm,
				 struct dtp_held_layout **layout);

/* Frees it once no timer can be looking. Takes NULL. */
void dtp_outline_destroy(struct dtp_layouts *layouts, struct dtp_outline *outline);

/* Whether any executable mapping may lie from start to last. */
static inline bool dtp_outline_touches(const struct dtp_outline *outline, unsigned long start,
				       unsigned long last)
{
	u32 low = 0, high = outline->count;

	while (low < high) {
		u32 middle = (low + high) / 2;

		if (outline->ranges[middle].end <= start)
			low = middle + 1;
		else
			high = middle;
	}
	return low < outline->count ? outline->ranges[low].start <= last : outline->truncated;
}

#endif
