/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Plans a walk for the module: see struct dtp_step. Offsets here count from the pointer that a step
 * follows, as a struct's do, and not from the start of what it copies.
 */
#ifndef PROFCTL_RUNTIMES_PLAN_H
#define PROFCTL_RUNTIMES_PLAN_H

#include <linux/dtrace_profile.h>
#include <stddef.h>

#include "runtimes/file.h"

/* A zeroed one is empty. Steps are numbered from 1. */
struct walk_plan {
	struct dtp_step steps[1 + DTP_MAX_STEPS];
	int64_t firsts[1 +
		       DTP_MAX_STEPS]; /* the offset that the first byte of each block goes by */
	uint8_t count;
};

#define ORIGIN(member) ((struct dtp_word){ 0, 8, offsetof(struct dtp_origins, member) })

/*
 * Adds a step that copies from base + first up to base + end, and returns its number. The words
 * that later steps follow must be aligned in that block.
 */
uint8_t plan_copy(struct walk_plan *plan, struct dtp_word base, int64_t first, int64_t end);

/* The same, with DTP_STEP_* flags. */
uint8_t plan_copy_as(struct walk_plan *plan, uint8_t flags, struct dtp_word base, int64_t first,
		     int64_t end);

/* Copies a variable of the runtime's file. Its offset, for plan_pointer(), is 0. */
uint8_t plan_global(struct walk_plan *plan, const struct runtime_file *file, uint64_t address,
		    size_t size);

/* Copies the pointer that the thread has under the pthread key at that link address, likewise. */
uint8_t plan_thread_key(struct walk_plan *plan, struct runtime_file *file, uint64_t key_address);

/* Makes a step a loop over a list, in which each item has a pointer to the next at that offset. */
void plan_list(struct walk_plan *plan, uint8_t step, int64_t next);

/* Words in the block of an earlier step. */
struct dtp_word plan_pointer(const struct walk_plan *plan, uint8_t step, int64_t offset);
struct dtp_word plan_int(const struct walk_plan *plan, uint8_t step, int64_t offset);

#endif
