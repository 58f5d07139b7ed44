/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* A profile's places, functions and modules as the keys that sinks keep, and their names. */
#ifndef PROFCTL_PROFILE_PLACE_KEYS_H
#define PROFCTL_PROFILE_PLACE_KEYS_H

#include "profile/profile.h"
#include "target/kernel/kernel.h"

struct place_keys {
	const struct profile *profile;
	struct table kernel_places; /* by address */
};

void place_keys_init(struct place_keys *keys, const struct profile *profile);
void place_keys_deinit(struct place_keys *keys);

uint64_t place_key(uint32_t place);

/* Only the addresses that were sampled are known. Any other is its own key. */
uint64_t place_keys_in_kernel(const struct place_keys *keys, uint64_t address);
uint64_t place_keys_in_process(const struct sample *sample, uint64_t address);

struct symbol place_keys_name(const struct place_keys *keys, uint64_t key);
uint64_t place_keys_function(const struct place_keys *keys, uint64_t key);
uint64_t place_keys_module(const struct place_keys *keys, uint64_t key);

#endif
