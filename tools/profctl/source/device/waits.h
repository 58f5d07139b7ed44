/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Tells why a thread waited, from the names in its kernel stack. */
#ifndef PROFCTL_SOURCE_DEVICE_WAITS_H
#define PROFCTL_SOURCE_DEVICE_WAITS_H

#include <linux/dtrace_profile.h>

#include "frames/store.h"

/* How many frames at the top are the scheduler's own, or those of the interrupt that sampled. */
uint32_t wait_own_frames(const struct store *store, const struct stack *stack);

/* What was last found at each of some kernel addresses. Zero it first. */
struct wait_signs {
	struct known_sign {
		uint64_t address;
		enum wait_kind kind;
	} slots[1021];
};

/* Why a thread was blocked. addresses are those of the stack's kernel frames. */
enum wait_kind wait_reason(struct wait_signs *known, const struct store *store,
			   const struct stack *stack, const uint64_t *addresses, bool is_for_io);

#endif
