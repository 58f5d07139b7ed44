// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "d/run/namers.h"

#include "target/spaces.h"

uint64_t namers_kernel_key(const struct namers *namers, uint64_t address)
{
	if (namers->recorded)
		return place_keys_in_kernel(namers->recorded, address);
	return kernel_symbols_key(namers->kernel, address);
}

uint64_t namers_user_key(const struct namers *namers, const struct sample *sample, uint64_t address)
{
	if (namers->recorded)
		return place_keys_in_process(sample, address);
	return user_names_key(namers->user, sample->layout, address);
}

uint64_t namers_passing_keys(const struct namers *namers)
{
	return (namers->kernel ? kernel_symbols_passing_keys(namers->kernel) : 0) +
	       (namers->user ? user_names_spaces(namers->user)->host.generated_keys : 0);
}

bool namers_know_process(const struct namers *namers, const struct sample *sample)
{
	if (namers->recorded && sample->user_stack.depth)
		return place_keys_name(namers->recorded, sample->user_keys[0]).module;
	return sample->layout;
}

struct symbol namers_name(const struct namers *namers, bool is_user, uint64_t key)
{
	if (namers->recorded)
		return place_keys_name(namers->recorded, key);
	return is_user ? user_names_name(namers->user, key) :
			 kernel_symbols_name(namers->kernel, key);
}

uint64_t namers_address(const struct namers *namers, bool is_user, uint64_t key)
{
	if (namers->recorded)
		return place_keys_name(namers->recorded, key).address;
	return is_user ? user_names_address(namers->user, key) :
			 kernel_symbols_address(namers->kernel, key);
}

uint64_t namers_function(const struct namers *namers, bool is_user, uint64_t key)
{
	if (namers->recorded)
		return place_keys_function(namers->recorded, key);
	return is_user ? user_names_function(namers->user, key) :
			 kernel_symbols_function(namers->kernel, key);
}

uint64_t namers_module(const struct namers *namers, bool is_user, uint64_t key)
{
	if (namers->recorded)
		return place_keys_module(namers->recorded, key);
	return is_user ? user_names_module(namers->user, key) :
			 kernel_symbols_module(namers->kernel, key);
}
