/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Tells why a thread waited, from the names in its kernel stack. */
#ifndef PROFCTL_SOURCE_DEVICE_WAITS_H
#define PROFCTL_SOURCE_DEVICE_WAITS_H

#include <linux/dtrace_profile.h>

#include "frames/store.h"

/* How many frames at the top are the scheduler's own, or those of the interrupt that sampled. */
uint32_t wait_own_frames(const struct store *store, const struct stack *stack);

enum wait_kind wait_classify(const struct store *store, const struct stack *stack,
			     const struct dtp_wait *wait);

#endif
