/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Rules by address. Every frame of every sample comes here, so a hit is inline. */
#ifndef PROFCTL_BINARY_CFI_RULE_CACHE_H
#define PROFCTL_BINARY_CFI_RULE_CACHE_H

#include "base/arena.h"
#include "binary/cfi/rule.h"

struct cached_rule {
	uint64_t key; /* the address plus 1; 0 in an empty slot */
	struct rule rule;
};

struct rule_cache {
	struct cached_rule *slots;
	size_t mask, count;
	struct arena arena; /* what general rules point to */
	size_t arena_bytes;
};

void rule_cache_init(struct rule_cache *cache);
void rule_cache_deinit(struct rule_cache *cache);

/* Adds a zeroed rule for a new address. Earlier rules may move, or be forgotten. */
struct rule *rule_cache_add(struct rule_cache *cache, uint64_t address);

/* Zeroed memory that lasts as long as the newest rule. */
void *rule_cache_alloc(struct rule_cache *cache, size_t bytes);

/* The key's slot, or the empty one where it belongs. */
static inline struct cached_rule *rule_cache_slot(const struct rule_cache *cache, uint64_t key)
{
	for (size_t at = (key * 0x61c88647) >> 20;; at++) {
		struct cached_rule *slot = &cache->slots[at & cache->mask];

		if (__builtin_expect(slot->key == key, 1) || !slot->key)
			return slot;
	}
}

#endif
