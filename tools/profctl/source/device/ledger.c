// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "source/device/ledger.h"

#include <stdlib.h>

#include "base/memory.h"

void ledger_init(struct ledger *ledger, uint32_t probe_count, uint32_t cpu_count)
{
	ledger->entries = xcalloc((size_t)probe_count * cpu_count, sizeof(*ledger->entries));
	ledger->probe_count = probe_count;
	ledger->cpu_count = cpu_count;
}

void ledger_deinit(struct ledger *ledger)
{
	free(ledger->entries);
}

static struct ledger_entry *entry_for(struct ledger *ledger, const struct event *event)
{
	return &ledger->entries[(size_t)event->request * ledger->cpu_count + event->cpu];
}

bool ledger_add(struct ledger *ledger, const struct event *event)
{
	struct ledger_entry *entry = entry_for(ledger, event);

	entry->told.dropped += event->loss.dropped;
	entry->told.missed += event->loss.missed;
	entry->told.throttled += event->loss.throttled;
	return !entry->closed;
}

void ledger_close(struct ledger *ledger, const struct event *event)
{
	entry_for(ledger, event)->closed = true;
}

static uint64_t excess(uint64_t counted, uint64_t told)
{
	return counted > told ? counted - told : 0;
}

bool ledger_settle(struct ledger *ledger, const struct dtp_counts *counts, struct event *event)
{
	const struct loss *told = &entry_for(ledger, event)->told;
	struct loss *loss = &event->loss;

	*loss = (struct loss){
		.dropped = excess(counts->dropped, told->dropped),
		.missed = excess(counts->missed, told->missed),
		.throttled = excess(counts->throttled, told->throttled),
	};
	return (loss->dropped || loss->missed || loss->throttled) && ledger_add(ledger, event);
}
