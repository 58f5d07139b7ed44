/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * A code map is the address ranges of one layout, which stay here after the layout has gone to the
 * reader. They are all that is needed to tell whether that layout is still current.
 */
#ifndef DTP_LAYOUTS_CODE_MAP_H
#define DTP_LAYOUTS_CODE_MAP_H

#include <linux/jhash.h>
#include <linux/rcupdate.h>
#include <linux/slab.h>

#include "layouts/queue.h"

struct dtp_range {
	unsigned long start, end : 63, is_file : 1; /* the vDSO counts as a file */
	u64 key; /* dtp_mapping_key(), or 0 if it has no file */
};

/* Stands for a file and an offset in it. */
static inline u64 dtp_mapping_key(const struct dtp_file_identity *file, u64 offset)
{
	const u32 *words = (const u32 *)file;

	return (u64)jhash2(words, sizeof(*file) / 4, offset >> PAGE_SHIFT) << 32 |
	       jhash2(words, sizeof(*file) / 4, ~0U) | 1;
}

/* Once published it never changes, but for walk_memo, and is read under RCU. */
struct dtp_code_map {
	u64 layout_id;
	unsigned long exec_vm; /* mm->exec_vm when the layout was taken */
	u64 changes; /* and the count in the mm's VMA log */
	u64 next_layout_at; /* until then, new generated code gets no layout */
	u64 next_walk_at; /* until then, no walk over all the VMAs can be afforded */
	bool incomplete; /* there may be code that only such a walk would find */
	u64 walk_memo; /* walks/table.c's */
	u32 count, capacity;
	struct rcu_head rcu;
	struct dtp_range ranges[]; /* in order of address */
};

/* Frees it once probe context can no longer be reading it. Takes NULL. */
static inline void dtp_code_map_destroy(struct dtp_layout_queue *queue, struct dtp_code_map *map)
{
	if (!map)
		return;
	dtp_layout_queue_uncharge(queue, struct_size(map, ranges, map->capacity));
	kvfree_rcu(map, rcu);
}

/* The index of the first range that ends above the address, or the count. */
static inline u32 dtp_code_map_search(const struct dtp_code_map *map, unsigned long address)
{
	u32 low = 0, high = map->count;

	while (low < high) {
		u32 middle = (low + high) / 2;

		if (map->ranges[middle].end <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* Whether the map has any code from start to last. This and the next take NULL. */
static inline bool dtp_code_map_touches(const struct dtp_code_map *map, unsigned long start,
					unsigned long last)
{
	u32 i = map ? dtp_code_map_search(map, start) : 0;

	return map && i < map->count && map->ranges[i].start <= last;
}

static inline bool dtp_code_map_touches_file(const struct dtp_code_map *map, unsigned long start,
					     unsigned long last)
{
	u32 i = map ? dtp_code_map_search(map, start) : 0;

	for (; map && i < map->count && map->ranges[i].start <= last; i++)
		if (map->ranges[i].is_file)
			return true;
	return false;
}

#endif
