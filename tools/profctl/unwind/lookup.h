/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The inside of a frame table, so that finding a cached rule takes no call. */
#ifndef PROFCTL_UNWIND_LOOKUP_H
#define PROFCTL_UNWIND_LOOKUP_H

#include "unwind/arm64.h"
#include "unwind/go.h"
#include "unwind/rule_cache.h"
#include "unwind/stubs.h"
#include "unwind/unwind.h"

struct frame_table {
	struct rule_cache cache;
	Dwarf_CFI *eh_frame, *debug_frame;
	struct span index; /* .eh_frame_hdr */
	Dwarf *dwarf; /* owns debug_frame */
	struct stubs stubs;
	struct arm64_stubs arm64_stubs;
	struct go_table go;
};

const struct rule *frame_table_learn(struct frame_table *table, uint64_t address);

/* By the address that the linker gave. The rule lasts until the next look-up. */
static inline const struct rule *table_rule(struct frame_table *table, uint64_t address)
{
	const struct cached_rule *slot = rule_cache_slot(&table->cache, address + 1);

	return slot->key == address + 1 ? &slot->rule : frame_table_learn(table, address);
}

static inline const struct rule *rule_at(const struct code_region *region, uint64_t address)
{
	static const struct rule none = { .kind = RULE_NONE };

	return region->table ? table_rule(region->table, address - region->bias) : &none;
}

/* Most callers are in the same file as their callee, which saves asking. */
static inline const struct code_region *region_at(const struct code_finder *code,
						  const struct code_region *last, uint64_t address)
{
	return region_holds(last, address) ? last : code->find(code->context, address);
}

#endif
