// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "source/repeats.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/table.h"

#define SLOT_BITS 12
#define MAX_RECORD_BYTES 1024

/* From here on, a sample has nothing that differs between repeats. */
#define TAIL_OFFSET offsetof(struct dtp_sample, interval_ns)

struct repeat {
	uint64_t generation;
	uint64_t arg0, arg1;
	uint32_t probe, size, room;
	struct repeat_effect effect;
	uint64_t tail[];
};

void repeats_init(struct repeats *repeats, uint64_t probes)
{
	*repeats = (struct repeats){ .probes = probes };
	if (probes)
		repeats->slots = xcalloc(1 << SLOT_BITS, sizeof(*repeats->slots));
}

void repeats_deinit(struct repeats *repeats)
{
	for (size_t i = 0; repeats->slots && i < 1 << SLOT_BITS; i++)
		free(repeats->slots[i]);
	free(repeats->slots);
}

static bool is_candidate(const struct repeats *repeats, const struct dtp_record *record)
{
	uint32_t probe = record->probe - 1;

	return probe < 64 && repeats->probes >> probe & 1 && record->type == DTP_RECORD_SAMPLE &&
	       record->fixed_size == sizeof(struct dtp_sample) &&
	       record->size >= sizeof(struct dtp_sample) && record->size <= MAX_RECORD_BYTES;
}

static struct repeat **slot_of(const struct repeats *repeats, const struct dtp_sample *sample)
{
	size_t words = (sample->record.size - TAIL_OFFSET) / sizeof(uint64_t);
	uint64_t hash = table_key((const uint64_t *)&sample->interval_ns, words).hash;

	hash += sample->arg0 + sample->arg1 + sample->record.probe;
	return &repeats->slots[hash * 0x9e3779b97f4a7c15 >> (64 - SLOT_BITS)];
}

static bool is_repeat_of(const struct dtp_sample *sample, const struct repeat *repeat)
{
	return repeat->size == sample->record.size && repeat->arg0 == sample->arg0 &&
	       repeat->arg1 == sample->arg1 && repeat->probe == sample->record.probe &&
	       !memcmp(repeat->tail, (const char *)sample + TAIL_OFFSET,
		       repeat->size - TAIL_OFFSET);
}

bool repeats_apply(struct repeats *repeats, const struct dtp_record *record)
{
	const struct dtp_sample *sample = (const void *)record;
	struct repeat **slot, *repeat;

	/* A stripped sample is also a loss, to be told each time. */
	if (!is_candidate(repeats, record) || sample->flags & DTP_SAMPLE_STRIPPED)
		return false;
	repeats->time = record->time;
	slot = slot_of(repeats, sample);
	repeat = *slot;
	if (repeat && repeat->generation == repeats->generation && is_repeat_of(sample, repeat)) {
		for (size_t i = 0; i < repeat->effect.count; i++)
			++*repeat->effect.counters[i];
		return true;
	}
	repeats->slot = slot;
	repeats->effect.count = 0;
	repeats->is_whole = false;
	return false;
}

void repeats_learn(struct repeats *repeats, const struct dtp_record *record)
{
	const struct dtp_sample *sample = (const void *)record;
	struct repeat **slot = repeats->slot, *repeat;

	repeats->slot = NULL;
	if (!slot || !repeats->is_whole || repeats->effect.count > MAX_REPEATED_COUNTERS)
		return;
	if (!*slot || (*slot)->room < record->size) {
		*slot = xreallocarray(*slot, sizeof(**slot) + record->size - TAIL_OFFSET, 1);
		(*slot)->room = record->size;
	}
	repeat = *slot;
	repeat->generation = repeats->generation;
	repeat->arg0 = sample->arg0;
	repeat->arg1 = sample->arg1;
	repeat->probe = record->probe;
	repeat->size = record->size;
	repeat->effect = repeats->effect;
	memcpy(repeat->tail, (const char *)sample + TAIL_OFFSET, record->size - TAIL_OFFSET);
}
