// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "profile/place_keys.h"

/* The high halves of keys. No code is at such an address. */
enum sort {
	SORT_PLACE = 0x70000000,
	SORT_FUNCTION,
	SORT_MODULE,
};

static uint64_t make_key(enum sort sort, uint32_t position)
{
	return (uint64_t)sort << 32 | position;
}

uint64_t place_key(uint32_t place)
{
	return make_key(SORT_PLACE, place);
}

static const struct profile_module *module_of(const struct profile *profile, uint32_t function)
{
	return &profile->modules[profile->functions[function].module];
}

/* A return address is named for the call before it, so it gives way to an exact one. */
static void add_kernel_place(struct place_keys *keys, uint32_t position)
{
	const struct profile_place *place = &keys->profile->places[position];
	struct table_key key = table_key(&place->address, 1);
	uint64_t *known = table_find(&keys->kernel_places, &key);

	if (!known || !place->is_return)
		*(known ?: table_add(&keys->kernel_places, &key)) = place_key(position);
}

void place_keys_init(struct place_keys *keys, const struct profile *profile)
{
	keys->profile = profile;
	table_init(&keys->kernel_places, 1);
	for (size_t i = 0; i < profile->place_count; i++)
		if (module_of(profile, profile->places[i].function)->kind == CODE_KERNEL)
			add_kernel_place(keys, i);
}

void place_keys_deinit(struct place_keys *keys)
{
	table_deinit(&keys->kernel_places);
}

uint64_t place_keys_in_kernel(const struct place_keys *keys, uint64_t address)
{
	struct table_key key = table_key(&address, 1);
	const uint64_t *found = table_find(&keys->kernel_places, &key);

	return found ? *found : address;
}

uint64_t place_keys_in_process(const struct sample *sample, uint64_t address)
{
	for (uint32_t i = 0; i < sample->user_stack.depth; i++)
		if (sample->user_stack.frames[i] == address)
			return sample->user_keys[i];
	return address;
}

static bool is_sort(uint64_t key, enum sort sort, size_t count)
{
	return key >> 32 == sort && (uint32_t)key < count;
}

static const char *unless_empty(const char *text)
{
	return *text ? text : NULL;
}

static struct symbol name_address(const struct profile *profile, uint32_t function,
				  uint64_t address)
{
	return (struct symbol){ .address = address,
				.module = unless_empty(module_of(profile, function)->name),
				.name = unless_empty(profile->functions[function].name),
				.offset = address - profile->functions[function].start };
}

struct symbol place_keys_name(const struct place_keys *keys, uint64_t key)
{
	const struct profile *profile = keys->profile;
	uint32_t at = key;

	if (is_sort(key, SORT_PLACE, profile->place_count))
		return name_address(profile, profile->places[at].function,
				    profile->places[at].address);
	if (is_sort(key, SORT_FUNCTION, profile->function_count))
		return name_address(profile, at, profile->functions[at].start);
	if (is_sort(key, SORT_MODULE, profile->module_count))
		return (struct symbol){ .module = unless_empty(profile->modules[at].name) };
	return (struct symbol){ .address = key };
}

uint64_t place_keys_function(const struct place_keys *keys, uint64_t key)
{
	if (!is_sort(key, SORT_PLACE, keys->profile->place_count))
		return key;
	return make_key(SORT_FUNCTION, keys->profile->places[(uint32_t)key].function);
}

uint64_t place_keys_module(const struct place_keys *keys, uint64_t key)
{
	const struct profile *profile = keys->profile;
	uint64_t function = place_keys_function(keys, key);

	if (function == key || !*module_of(profile, (uint32_t)function)->name)
		return key;
	return make_key(SORT_MODULE, profile->functions[(uint32_t)function].module);
}
