// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "source/recording/hits.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "source/recording/format.h"

enum column {
	COLUMN_TIME,
	COLUMN_CPU,
	COLUMN_THREAD,
	COLUMN_PROBE,
	COLUMN_PLACES,
	COLUMN_SHAPE,
	COLUMN_ARGUMENTS,
	COLUMN_BASES, /* since 1.2 */
	COLUMN_COUNT,
};

struct probe_history {
	uint64_t batch; /* the last that had it */
	uint64_t arguments[DTP_MAX_FETCHES];
};

void hit_history_deinit(struct hit_history *history)
{
	free(history->probes);
}

static void make_room(struct hit_history *history, const struct profile *profile)
{
	history->probes = xgrow(history->probes, &history->probe_capacity, profile->probe_count,
				sizeof(*history->probes));
	while (history->probe_count < profile->probe_count)
		history->probes[history->probe_count++] = (struct probe_history){ 0 };
}

static void pack_hit(struct packer *columns, struct hit_history *history,
		     const struct profile *profile, const struct profile_hit *hit)
{
	struct probe_history *probe = &history->probes[hit->probe];
	/* One stray hit must not make the reader refuse the whole file. */
	uint64_t time = MAX(hit->time, history->time), *last = probe->arguments;

	for (size_t i = 0; probe->batch != history->batch && i < DTP_MAX_FETCHES; i++)
		pack_signed(&columns[COLUMN_BASES], last[i]);
	probe->batch = history->batch;
	pack_number(&columns[COLUMN_TIME], time - history->time);
	history->time = time;
	pack_number(&columns[COLUMN_CPU], hit->cpu);
	pack_number(&columns[COLUMN_THREAD], hit->thread);
	pack_number(&columns[COLUMN_PROBE], hit->probe);
	pack_number(&columns[COLUMN_PLACES], hit->callee);
	pack_number(&columns[COLUMN_PLACES], hit->call_site);
	pack_number(&columns[COLUMN_SHAPE], hit->argument_count);
	pack_number(&columns[COLUMN_SHAPE], hit->unread);
	for (size_t i = 0; i < hit->argument_count; i++) {
		uint64_t value = profile->arguments[hit->first_argument + i];

		pack_signed(&columns[COLUMN_ARGUMENTS], value - last[i]);
		last[i] = value;
	}
}

static void unpack_positions(struct unpacker *columns, const struct profile *profile,
			     struct profile_hit *hit)
{
	hit->cpu = unpack_below(&columns[COLUMN_CPU], MAX_RECORDED_CPUS, "a CPU is out of range");
	hit->thread = unpack_below(&columns[COLUMN_THREAD], profile->thread_count,
				   "a hit's thread is missing");
	hit->probe = unpack_below(&columns[COLUMN_PROBE], profile->probe_count,
				  "a hit's probe is missing");
	hit->callee = unpack_below(&columns[COLUMN_PLACES], profile->place_count + 1,
				   "a hit's place is missing");
	hit->call_site = unpack_below(&columns[COLUMN_PLACES], profile->place_count + 1,
				      "a hit's place is missing");
}

static void unpack_hit(struct unpacker *columns, struct hit_history *history,
		       struct profile *profile)
{
	struct unpacker *bases = &columns[COLUMN_BASES];
	struct profile_hit hit = { 0 };
	struct probe_history *probe;

	history->time += unpack_below(&columns[COLUMN_TIME], MAX_RECORDED_TIME - history->time,
				      "a time is out of range");
	hit.time = history->time;
	unpack_positions(columns, profile, &hit);
	hit.argument_count = unpack_below(&columns[COLUMN_SHAPE], DTP_MAX_FETCHES + 1,
					  "a hit has too many arguments");
	hit.unread = unpack_below(&columns[COLUMN_SHAPE], 1U << hit.argument_count,
				  "a hit's unread argument is missing");
	if (!unpack_ok(columns))
		return;
	probe = &history->probes[hit.probe];
	for (size_t i = 0; bases->left && probe->batch != history->batch && i < DTP_MAX_FETCHES;
	     i++)
		probe->arguments[i] = unpack_signed(bases);
	probe->batch = history->batch;
	for (size_t i = 0; i < hit.argument_count; i++)
		probe->arguments[i] += unpack_signed(&columns[COLUMN_ARGUMENTS]);
	profile_add_hit(profile, hit, probe->arguments);
}

void hits_pack(struct packer *out, struct hit_history *history, const struct profile *profile,
	       const struct profile_hit *hits, size_t count)
{
	struct packer columns[COLUMN_COUNT] = { 0 };

	make_room(history, profile);
	history->batch++;
	pack_number(&columns[COLUMN_BASES], history->time);
	for (size_t i = 0; i < count; i++)
		pack_hit(columns, history, profile, &hits[i]);
	pack_number(out, count);
	for (size_t i = 0; i < COLUMN_COUNT; i++) {
		pack_part(out, &columns[i]);
		packer_deinit(&columns[i]);
	}
}

void hits_unpack(struct unpacker *from, struct hit_history *history, struct profile *profile)
{
	size_t count = unpack_below(from, MAX_BATCH_HITS + 1, "a record has too many hits");
	struct unpacker columns[COLUMN_COUNT] = { 0 };

	make_room(history, profile);
	for (size_t i = 0; i < COLUMN_BASES; i++)
		columns[i] = unpack_span(from);
	history->batch++;
	if (from->left) {
		uint64_t time = history->time;

		columns[COLUMN_BASES] = unpack_span(from);
		history->time = unpack_below(&columns[COLUMN_BASES], MAX_RECORDED_TIME,
					     "a time is out of range");
		unpack_require(from, history->time >= time, "time goes backwards");
	}
	for (size_t i = 0; i < count && unpack_ok(from); i++)
		unpack_hit(columns, history, profile);
}
