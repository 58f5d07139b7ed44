/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The losses that a sink has been told of, so that the counters can supply the rest. */
#ifndef PROFCTL_SOURCE_DEVICE_LEDGER_H
#define PROFCTL_SOURCE_DEVICE_LEDGER_H

#include "source/event.h"

struct ledger_entry {
	struct loss told;
	bool closed; /* whatever else is lost here was lost after the stream ended */
};

struct ledger {
	struct ledger_entry *entries;
	uint32_t probe_count, cpu_count;
};

void ledger_init(struct ledger *ledger, uint32_t probe_count, uint32_t cpu_count);
void ledger_deinit(struct ledger *ledger);

/* For an EVENT_LOSS. Returns whether the sink should hear of it. */
bool ledger_add(struct ledger *ledger, const struct event *event);

/* For a sample at or after the stream's end: every earlier loss of its probe and CPU is known. */
void ledger_close(struct ledger *ledger, const struct event *event);

/* Fills in event->loss with what counts adds for its probe and CPU. Returns false if nothing. */
bool ledger_settle(struct ledger *ledger, const struct dtp_counts *counts, struct event *event);

#endif
