// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "binary/cfi/rule.h"

#include <dwarf.h>
#include <stdlib.h>

#include "base/memory.h"
#include "binary/cfi/reader.h"

#define FIRST_SLOTS 64
#define MAX_SLOTS (1 << 17)
#define MAX_ARENA_BYTES (1 << 20)

bool location_is_at(const struct location *where, unsigned int reg, int64_t *offset)
{
	struct reader code;

	if (where->kind != LOCATION_EXPRESSION || !where->is_in_memory)
		return false;
	code = reader_of(where->expression, where->expression_size);
	if (read_unsigned(&code, 1) != DW_OP_breg0 + reg)
		return false;
	*offset = (int64_t)read_sleb128(&code);
	return !code.has_failed && !reader_has_more(&code);
}

void rule_cache_init(struct rule_cache *cache)
{
	*cache = (struct rule_cache){ .slots = xcalloc(FIRST_SLOTS, sizeof(*cache->slots)),
				      .mask = FIRST_SLOTS - 1 };
}

void rule_cache_deinit(struct rule_cache *cache)
{
	free(cache->slots);
	arena_deinit(&cache->arena);
}

static void grow(struct rule_cache *cache)
{
	struct cached_rule *old = cache->slots;
	size_t count = cache->mask + 1;

	cache->slots = xcalloc(2 * count, sizeof(*old));
	cache->mask = 2 * count - 1;
	for (size_t i = 0; i < count; i++)
		if (old[i].key)
			*rule_cache_slot(cache, old[i].key) = old[i];
	free(old);
}

struct rule *rule_cache_add(struct rule_cache *cache, uint64_t address)
{
	struct cached_rule *slot;

	/* Starting afresh keeps a hit free of bookkeeping, and the hot rules soon come back. */
	if (cache->count == MAX_SLOTS / 2 || cache->arena_bytes > MAX_ARENA_BYTES) {
		rule_cache_deinit(cache);
		rule_cache_init(cache);
	}
	if (cache->count++ > cache->mask / 2)
		grow(cache);
	slot = rule_cache_slot(cache, address + 1);
	slot->key = address + 1;
	return &slot->rule;
}

const void *rule_cache_keep(struct rule_cache *cache, const void *bytes, size_t size)
{
	cache->arena_bytes += size;
	return memcpy(arena_alloc(&cache->arena, size), bytes, size);
}
