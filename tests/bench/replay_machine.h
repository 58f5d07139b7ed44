/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * A large machine to feed the reader from. Its processes are copies of this one, each loaded
 * at an address of its own, and each stack belongs to one of them.
 */
#ifndef TESTS_BENCH_REPLAY_MACHINE_H
#define TESTS_BENCH_REPLAY_MACHINE_H

#include "../feed/records.h"
#include "replay_calls.h"
#include "target/layout.h"

#define KERNEL_TEXT UINT64_C(0xffffffff81000000)
#define KERNEL_TEXT_BYTES (16U << 20)
#define MAX_FILES 32
#define MAX_KERNEL_DEPTH 8

struct workload {
	const char *name;
	bool copies_stacks; /* and has no frame pointers */
	uint32_t kernel_depth, user_depth;
};

struct machine_stack {
	struct snapshot user;
	uint64_t kernel[MAX_KERNEL_DEPTH];
	uint32_t process;
	char comm[16];
	uint64_t samples; /* written so far */
};

struct machine {
	/* The caller sets these. */
	const struct workload *workload;
	uint32_t cpu_count, process_count, stack_count;
	uint32_t round_samples; /* the most that the rings must hold together */

	struct fed_rings rings;
	struct machine_stack *stacks;
	struct dtp_mapping mappings[MAX_FILES];
	char own_path[PATH_MAX];
	const char *paths[MAX_FILES];
	uint64_t biases[MAX_FILES];
	uint32_t file_count;
	uint64_t written, random;
};

void machine_init(struct machine *machine);
void machine_deinit(struct machine *machine);

void machine_add_layouts(struct machine *machine, struct layouts *layouts);

/* Into empty rings. Returns the watermark. */
uint64_t machine_write(struct machine *machine, uint32_t samples);

/* How many of the stack's user frames a sample leads to. */
uint32_t machine_user_depth(const struct machine *machine, const struct machine_stack *stack);

uint32_t machine_pid(uint32_t process);

#endif
