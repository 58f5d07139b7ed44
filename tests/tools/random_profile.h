/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Seeded samples of a large, busy machine: 20,000 functions in 12 modules, 8 processes of 8
 * threads, stacks about 25 deep. One sample in 5 has a new stack, which branches off an old one.
 */
#ifndef TESTS_TOOLS_RANDOM_PROFILE_H
#define TESTS_TOOLS_RANDOM_PROFILE_H

#include <stdio.h>
#include <string.h>

#include "base/units.h"
#include "profile/profile.h"

#define RANDOM_MODULES 12 /* the first is the kernel, and the last a JIT */
#define RANDOM_FUNCTIONS 20000
#define RANDOM_THREADS 64

static uint64_t random_state;

static inline uint64_t random_below(uint64_t limit)
{
	random_state = random_state * 6364136223846793005 + 1442695040888963407;
	return (random_state >> 33) % limit;
}

/* Small numbers are far likelier, as a few things are hot. */
static inline uint64_t random_skewed(uint64_t limit)
{
	return random_below(random_below(random_below(limit) + 1) + 1);
}

static inline uint32_t random_module(struct profile *profile, unsigned int index)
{
	char path[32];
	struct profile_module module = {
		path + strlen("/usr/lib/"), path, { { index, 0xb1, 0x1d }, 20 }, CODE_USER
	};

	snprintf(path, sizeof(path), "/usr/lib/libpart%u.so", index);
	if (!index)
		module = (struct profile_module){ "vmlinux", "", .kind = CODE_KERNEL };
	if (index == RANDOM_MODULES - 1)
		module = (struct profile_module){ "jit", "", .kind = CODE_JIT };
	return profile_add_module(profile, &module);
}

static inline uint32_t random_place(struct profile *profile, bool kernel, bool is_return)
{
	unsigned int index =
		random_skewed(kernel ? RANDOM_FUNCTIONS / 10 : RANDOM_FUNCTIONS * 9 / 10);
	unsigned int module = kernel ? 0 : 1 + index % (RANDOM_MODULES - 1);
	char name[64];
	struct profile_function function = { name,
					     (kernel ? 0xffffffff81000000 : 0x1000) + index * 0x200,
					     random_module(profile, module) };
	struct profile_place place = { function.start + 5 + 7 * random_skewed(is_return ? 4 : 40),
				       .is_return = is_return };

	snprintf(name, sizeof(name), kernel ? "kernel_work_%u" : "server::Stage%u::handle_request",
		 index);
	place.function = profile_add_function(profile, &function);
	if (profile->modules[function.module].kind == CODE_USER)
		place.file_offset = place.address;
	return profile_add_place(profile, &place);
}

static inline uint32_t random_new_stack(struct profile *profile)
{
	uint32_t places[64];
	struct profile_stack stack = { places, random_below(5) ? 0 : 2 + random_below(4),
				       .user_depth = 24 };
	size_t kept = 0;

	if (profile->stack_count) {
		const struct profile_stack *old =
			&profile->stacks[random_skewed(profile->stack_count)];

		kept = old->user_depth ? old->user_depth - 1 - random_skewed(old->user_depth) / 2 :
					 0;
		kept = kept > 48 ? 48 : kept;
		stack.user_depth = kept + 1 + random_below(4);
		memcpy(places + profile_depth(&stack) - kept,
		       old->places + profile_depth(old) - kept, kept * sizeof(*places));
	}
	for (size_t i = 0; i < profile_depth(&stack) - kept; i++)
		places[i] =
			random_place(profile, i < stack.kernel_depth, i && i != stack.kernel_depth);
	return profile_add_stack(profile, &stack);
}

static inline uint32_t random_thread(struct profile *profile)
{
	unsigned int index = random_skewed(RANDOM_THREADS);
	struct profile_thread thread = { 1000 + index / 8 * 8, 1000 + index, .cgroup = "/" };

	snprintf(thread.comm, sizeof(thread.comm), "server-%u", index / 8);
	return profile_add_thread(profile, &thread);
}

static inline void random_sample(struct profile *profile, uint64_t deadline, uint16_t cpu)
{
	struct profile_sample sample = { .interval_ns = profile->header.interval_ns, .cpu = cpu };
	const struct profile_stack *stack;

	sample.lateness_ns =
		random_below(sample.interval_ns / profile->header.online_cpus / 64 + 1);
	sample.time = deadline + sample.lateness_ns;
	sample.thread = random_thread(profile);
	sample.stack = profile->stack_count && random_below(5) ?
			       random_skewed(profile->stack_count) :
			       random_new_stack(profile);
	stack = &profile->stacks[sample.stack];
	sample.context = stack->kernel_depth ? DTP_CONTEXT_KERNEL : DTP_CONTEXT_USER;
	if (!stack->kernel_depth && stack->user_depth)
		sample.user_pc = profile->places[stack->places[0]].address + 0x7f0000000000;
	profile_add_sample(profile, &sample);
}

/* Adds samples after now, calls flush() for each second of them, and returns the last one's time.
 */
static inline uint64_t random_profile(struct profile *profile, uint64_t now, uint64_t count,
				      uint64_t seed, void (*flush)(void))
{
	uint64_t step = profile->header.interval_ns / profile->header.online_cpus, flushed = now;

	random_state = seed;
	for (uint64_t i = 0; i < count; i++) {
		now += step;
		random_sample(profile, now, i % profile->header.online_cpus);
		if (now - flushed >= NS_PER_SECOND) {
			flush();
			flushed = now;
		}
	}
	return count ? profile->end_time : now;
}

#endif
