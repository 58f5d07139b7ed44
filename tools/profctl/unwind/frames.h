/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Adding to a stack that is being unwound. */
#ifndef PROFCTL_UNWIND_FRAMES_H
#define PROFCTL_UNWIND_FRAMES_H

#include "unwind/unwind.h"

/* The caller has checked the limit. */
static inline void frames_add(struct frames *out, const struct code_finder *code,
			      const struct code_region *region, uint64_t address, bool is_return)
{
	uint64_t key = code_key(code, region, address, is_return);
	uint32_t at = out->depth++;

	out->walked.addresses[at] = address;
	out->walked.keys[at] = key;
	out->last_region = region;
}

/* Returns the leaf's region, or NULL. */
static inline const struct code_region *frames_start(struct frames *out,
						     const struct code_finder *code, uint64_t pc)
{
	const struct code_region *region = code->find(code->context, pc);

	out->addresses = out->walked.addresses;
	out->keys = out->walked.keys;
	out->depth = 0;
	out->end = STACK_INCOMPLETE;
	frames_add(out, code, region, pc, false);
	return region;
}

#endif
