// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "target/keys.h"

#include <stdlib.h>

#include "base/memory.h"

/* Bounds memory, and stays clear of the keys that mark a stack's end. */
#define MAX_ORIGINS (1U << 22)

void keys_init(struct keys *keys)
{
	*keys = (struct keys){};
	table_init(&keys->numbers, 1);
}

void keys_deinit(struct keys *keys)
{
	table_deinit(&keys->numbers);
	free(keys->origins);
}

static uint64_t *add_origin(struct keys *keys, const struct table_key *key,
			    const struct place *place)
{
	uint64_t *number = table_add(&keys->numbers, key);

	keys->origins = xgrow(keys->origins, &keys->capacity, keys->count + 1, sizeof(*place));
	keys->origins[keys->count] = *place;
	*number = keys->count++;
	return number;
}

/* Returns NULL if there is no room for a new one. */
static const uint64_t *number_origin(struct keys *keys, const struct place *place)
{
	const uint64_t words[] = {
		(uint64_t)place->kind << 32 | place->line,
		(uintptr_t)place->file,
		(uintptr_t)place->process,
		place->address >> 32,
	};
	struct table_key key = table_key(words, ARRAY_SIZE(words));
	const uint64_t *number = table_find(&keys->numbers, &key);

	return number || keys->count == MAX_ORIGINS ? number : add_origin(keys, &key, place);
}

uint64_t keys_pack(struct keys *keys, const struct place *place)
{
	bool is_plain = place->kind == PLACE_UNKNOWN && !(place->address & KEY_PACKED);
	const uint64_t *number = is_plain ? NULL : number_origin(keys, place);

	if (!number)
		return place->address & ~KEY_PACKED;
	return KEY_PACKED | (place->is_return ? KEY_RETURN : 0) | *number << 32 |
	       (uint32_t)place->address;
}

struct place keys_unpack(const struct keys *keys, uint64_t key)
{
	uint64_t number = (key & ~(KEY_PACKED | KEY_RETURN)) >> 32;
	struct place place;

	if (!(key & KEY_PACKED) || number >= keys->count)
		return (struct place){ .address = key };
	place = keys->origins[number];
	place.address = place.address >> 32 << 32 | (uint32_t)key;
	place.is_return = key & KEY_RETURN;
	return place;
}
