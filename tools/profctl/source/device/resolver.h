/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Gives a sample its layout, its unwound user stack and its keys. Stack bytes end here. */
#ifndef PROFCTL_SOURCE_DEVICE_RESOLVER_H
#define PROFCTL_SOURCE_DEVICE_RESOLVER_H

#include "providers/probe.h"
#include "source/event.h"

struct resolver;
struct spaces;
struct user_side;

/* Keeps nothing of the probes' memory. */
struct resolver *resolver_create(struct spaces *spaces, const struct probe_request *probes,
				 size_t probe_count);
void resolver_destroy(struct resolver *resolver);

/* Takes what record_decode() gave. What the event gains lasts until the next call. */
void resolver_complete(struct resolver *resolver, struct user_side *side, struct event *event);

#endif
