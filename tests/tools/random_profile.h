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
#include "source/recording/write.h"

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

static inline uint32_t random_module(struct store *store, unsigned int index)
{
	char path[32];
	struct code_module module = {
		path + strlen("/usr/lib/"), path, { { index, 0xb1, 0x1d }, 20 }, CODE_USER
	};

	snprintf(path, sizeof(path), "/usr/lib/libpart%u.so", index);
	if (!index)
		module = (struct code_module){ "vmlinux", "", .kind = CODE_KERNEL };
	if (index == RANDOM_MODULES - 1)
		module = (struct code_module){ "jit", "", .kind = CODE_JIT };
	return store_add_module(store, &module);
}

static inline uint32_t random_frame(struct store *store, bool kernel, bool is_return)
{
	unsigned int index =
		random_skewed(kernel ? RANDOM_FUNCTIONS / 10 : RANDOM_FUNCTIONS * 9 / 10);
	unsigned int module = kernel ? 0 : 1 + index % (RANDOM_MODULES - 1);
	char name[64];
	struct code_function function = { name,
					  (kernel ? 0xffffffff81000000 : 0x1000) + index * 0x200,
					  random_module(store, module) };
	struct frame frame = { function.start + 5 + 7 * random_skewed(is_return ? 4 : 40),
			       .is_return = is_return };

	snprintf(name, sizeof(name), kernel ? "kernel_work_%u" : "server::Stage%u::handle_request",
		 index);
	frame.function = store_add_function(store, &function);
	if (store->modules[function.module].kind == CODE_USER)
		frame.file_offset = frame.address;
	return store_add_frame(store, &frame);
}

static inline uint32_t random_old_stack(const struct store *store)
{
	return FIXED_STACKS + random_skewed(store->stack_ids.count - FIXED_STACKS);
}

static inline uint32_t random_new_stack(struct store *store)
{
	uint32_t frames[64];
	struct stack stack = { frames, .kernel.depth = random_below(5) ? 0 : 2 + random_below(4),
			       .user.depth = 24 };
	size_t kept = 0;

	if (store->stack_ids.count > FIXED_STACKS) {
		const struct stack *old = &store->stacks[random_old_stack(store)];

		kept = old->user.depth ? old->user.depth - 1 - random_skewed(old->user.depth) / 2 :
					 0;
		kept = kept > 48 ? 48 : kept;
		stack.user.depth = kept + 1 + random_below(4);
		memcpy(frames + stack_depth(&stack) - kept, old->frames + stack_depth(old) - kept,
		       kept * sizeof(*frames));
	}
	for (size_t i = 0; i < stack_depth(&stack) - kept; i++)
		frames[i] =
			random_frame(store, i < stack.kernel.depth, i && i != stack.kernel.depth);
	return store_add_stack(store, &stack);
}

static inline uint32_t random_thread(struct store *store)
{
	unsigned int index = random_skewed(RANDOM_THREADS);
	struct thread thread = { 1000 + index / 8 * 8, 1000 + index, .cgroup = "/" };

	snprintf(thread.comm, sizeof(thread.comm), "server-%u", index / 8);
	return store_add_thread(store, &thread);
}

/* It has a new stack only while the store has fewer than most_stacks. */
static inline struct event random_sample(struct store *store, const struct run *run,
					 uint64_t deadline, uint32_t cpu, size_t most_stacks)
{
	struct event sample = { .cpu = cpu, .weight_ns = run->interval_ns };
	size_t stacks = store->stack_ids.count - FIXED_STACKS;
	const struct stack *stack;

	sample.lateness_ns = random_below(run->interval_ns / run->online_cpus / 64 + 1);
	sample.time = deadline + sample.lateness_ns;
	sample.thread = random_thread(store);
	sample.stack = stacks && (random_below(5) || stacks >= most_stacks) ?
			       random_old_stack(store) :
			       random_new_stack(store);
	stack = &store->stacks[sample.stack];
	sample.context = stack->kernel.depth ? DTP_CONTEXT_KERNEL : DTP_CONTEXT_USER;
	if (!stack->kernel.depth && stack->user.depth)
		sample.user_pc = store->frames[stack->frames[0]].address + 0x7f0000000000;
	return sample;
}

#endif
