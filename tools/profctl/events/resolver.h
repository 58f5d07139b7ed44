/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Gives a sample its layout, its unwound user stack and its keys. Stack bytes end here. */
#ifndef PROFCTL_EVENTS_RESOLVER_H
#define PROFCTL_EVENTS_RESOLVER_H

#include "events/event.h"
#include "events/probe.h"

struct resolver;
struct spaces;

/* Keeps nothing of the probes' memory. */
struct resolver *resolver_create(struct spaces *spaces, const struct probe_request *probes,
				 size_t probe_count);
void resolver_destroy(struct resolver *resolver);

/* The event is the decoded record. What it gains lasts until the next call. */
void resolver_complete(struct resolver *resolver, const struct dtp_record *record,
		       struct event *event);

#endif
