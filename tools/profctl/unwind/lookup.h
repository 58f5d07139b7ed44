/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The inside of a frame table, so that finding a cached rule takes no call. */
#ifndef PROFCTL_UNWIND_LOOKUP_H
#define PROFCTL_UNWIND_LOOKUP_H

#include "binary/cfi/arm64.h"
#include "binary/cfi/bare_code.h"
#include "binary/cfi/go.h"
#include "binary/cfi/rule_cache.h"
#include "binary/cfi/stubs.h"
#include "unwind/unwind.h"

struct frame_table {
	struct rule_cache cache;
	Dwarf_CFI *eh_frame, *debug_frame;
	struct span index; /* .eh_frame_hdr */
	Dwarf *dwarf; /* owns debug_frame */
	struct stubs stubs;
	struct arm64_stubs arm64_stubs;
	struct go_table go;
	struct bare_code bare;
};

const struct rule *frame_table_learn(struct frame_table *table, uint64_t pc, bool is_return);

/*
 * By the address that the linker gave. A return address has the rule of its call, which may be in
 * another function. The rule lasts until the next look-up.
 */
static inline const struct rule *frame_rule(struct frame_table *table, uint64_t pc, bool is_return)
{
	const struct cached_rule *slot = rule_cache_slot(&table->cache, pc + !is_return);

	return slot->key == pc + !is_return ? &slot->rule : frame_table_learn(table, pc, is_return);
}

static inline const struct rule *table_rule(struct frame_table *table, uint64_t address)
{
	return frame_rule(table, address, false);
}

static inline const struct rule *rule_at(const struct code_region *region, uint64_t pc,
					 bool is_return)
{
	static const struct rule none = { .kind = RULE_NONE };

	return region->table ? frame_rule(region->table, pc - region->bias, is_return) : &none;
}

/* Most callers are in the same file as their callee, which saves asking. */
static inline const struct code_region *region_at(const struct code_finder *code,
						  const struct code_region *last, uint64_t address)
{
	return region_holds(last, address) ? last : code->find(code->context, address);
}

#endif
