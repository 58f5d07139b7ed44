/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Keys and names for code, whether the samples are live or recorded. */
#ifndef PROFCTL_D_RUN_NAMERS_H
#define PROFCTL_D_RUN_NAMERS_H

#include "profile/place_keys.h"
#include "target/kernel/kernel.h"
#include "target/user_names.h"

/* Either the first two, or the last. */
struct namers {
	struct kernel_symbols *kernel;
	struct user_names *user;
	const struct place_keys *recorded;
};

uint64_t namers_kernel_key(const struct namers *namers, uint64_t address);
uint64_t namers_user_key(const struct namers *namers, const struct sample *sample,
			 uint64_t address);

/* Grows with each key made for an address that may mean something else later, with no event. */
uint64_t namers_passing_keys(const struct namers *namers);

/* Whether it is known what was mapped where the sample's user stack starts. */
bool namers_know_process(const struct namers *namers, const struct sample *sample);

struct symbol namers_name(const struct namers *namers, bool is_user, uint64_t key);
uint64_t namers_address(const struct namers *namers, bool is_user, uint64_t key);
uint64_t namers_function(const struct namers *namers, bool is_user, uint64_t key);
uint64_t namers_module(const struct namers *namers, bool is_user, uint64_t key);

#endif
