/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The inside of a frame table, so that finding a cached rule takes no call. */
#ifndef PROFCTL_UNWIND_LOOKUP_H
#define PROFCTL_UNWIND_LOOKUP_H

#include "unwind/go.h"
#include "unwind/rule_cache.h"
#include "unwind/stubs.h"
#include "unwind/unwind.h"

struct frame_table {
	struct rule_cache cache;
	Dwarf_CFI *eh_frame, *debug_frame;
	Dwarf *dwarf; /* owns debug_frame */
	struct stubs stubs;
	struct go_table go;
};

const struct rule *frame_table_learn(struct frame_table *table, uint64_t address);

/* The rule lasts until the next look-up. */
static inline const struct rule *rule_at(const struct code_region *region, uint64_t address)
{
	static const struct rule none = { .kind = RULE_NONE };
	uint64_t key = address - region->bias + 1;
	const struct cached_rule *slot;

	if (!region->table)
		return &none;
	slot = rule_cache_slot(&region->table->cache, key);
	return slot->key == key ? &slot->rule : frame_table_learn(region->table, key - 1);
}

/* Most callers are in the same file as their callee, which saves asking. */
static inline const struct code_region *region_at(const struct code_finder *code,
						  const struct code_region *last, uint64_t address)
{
	if (address >= last->start && address < last->end)
		return last;
	return code->find(code->context, address);
}

#endif
