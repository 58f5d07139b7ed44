// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "profile/recording_hits.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "profile/recording_format.h"

enum column {
	COLUMN_TIME,
	COLUMN_CPU,
	COLUMN_THREAD,
	COLUMN_PROBE,
	COLUMN_PLACES,
	COLUMN_SHAPE,
	COLUMN_ARGUMENTS,
	COLUMN_COUNT,
};

void hit_history_deinit(struct hit_history *history)
{
	free(history->arguments);
}

static void make_room(struct hit_history *history, const struct profile *profile)
{
	history->arguments = xgrow(history->arguments, &history->probe_capacity,
				   profile->probe_count, sizeof(*history->arguments));
	while (history->probe_count < profile->probe_count)
		memset(history->arguments[history->probe_count++], 0, sizeof(*history->arguments));
}

static void pack_hit(struct packer *columns, struct hit_history *history,
		     const struct profile *profile, const struct profile_hit *hit)
{
	/* One stray hit must not make the reader refuse the whole file. */
	uint64_t time = MAX(hit->time, history->time), *last = history->arguments[hit->probe];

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
	struct profile_hit hit = { 0 };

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
	for (size_t i = 0; i < hit.argument_count; i++)
		history->arguments[hit.probe][i] += unpack_signed(&columns[COLUMN_ARGUMENTS]);
	profile_add_hit(profile, hit, history->arguments[hit.probe]);
}

void hits_pack(struct packer *out, struct hit_history *history, const struct profile *profile,
	       const struct profile_hit *hits, size_t count)
{
	struct packer columns[COLUMN_COUNT] = { 0 };

	make_room(history, profile);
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
	struct unpacker columns[COLUMN_COUNT];

	make_room(history, profile);
	for (size_t i = 0; i < COLUMN_COUNT; i++)
		columns[i] = unpack_span(from);
	for (size_t i = 0; i < count && unpack_ok(from); i++)
		unpack_hit(columns, history, profile);
}
