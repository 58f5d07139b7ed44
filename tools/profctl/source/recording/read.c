// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/memory.h"
#include "base/text.h"
#include "base/units.h"
#include "profile/calls.h"
#include "profile/hook_places.h"
#include "profile/lost_time.h"
#include "source/recording/format.h"
#include "source/recording/gaps.h"
#include "source/recording/hits.h"
#include "source/recording/order.h"
#include "source/recording/recording.h"
#include "source/recording/samples.h"
#include "unwind/depth.h"

#define ENTRY_COST 256 /* more than any one thing takes, but for its texts, frames or samples */

/* Things that differ only in fields of a later version are equal here, yet each has a position. */
#define ADD_UNMERGED(profile, name, item) \
	do { \
		size_t next = (profile)->name##_count; \
		uint32_t position = profile_add_##name(profile, &(item)); \
\
		(item) = (profile)->name##s[position]; \
		if (position != next) \
			PROFILE_APPEND(profile, name, item); \
	} while (0)

/* A spare takes the place of what was there, which may have been a stand-in. */
#define STORE(reader, name, item, add) \
	do { \
		if ((reader)->spare == NO_SPARE) \
			add((reader)->profile, name, item); \
		else if ((reader)->spare < (reader)->profile->name##_count) \
			(reader)->profile->name##s[(reader)->spare] = (item); \
	} while (0)

#define NO_SPARE SIZE_MAX

struct reader {
	struct profile *profile;
	struct chunk_order order;
	struct sample_history history;
	struct hit_history hit_history;
	uint64_t cost; /* in bytes, but for the samples and hits */
	size_t longest_frame, deepest_stack; /* some formats hold all of a stack's texts at once */
	size_t spare; /* the position of the record in hand, if that is a spare */
	uint64_t lost_periods, lost_hits, clock; /* so far */
	bool has_header, has_end;
	bool has_stand_ins, is_past_gap;
};

static const char *take_text(struct reader *reader, struct unpacker *from)
{
	char *text = unpack_text(from);
	const char *kept = profile_text(reader->profile, text);

	free(text);
	return kept;
}

static uint64_t take_time(struct unpacker *from)
{
	return unpack_below(from, MAX_RECORDED_TIME, "a time is out of range");
}

static void take_header(struct reader *reader, struct unpacker *from)
{
	struct profile_header *header = &reader->profile->header;
	uint64_t flags;

	header->host = take_text(reader, from);
	header->kernel_release = take_text(reader, from);
	header->tool_version = take_text(reader, from);
	header->target = take_text(reader, from);
	header->target_pid = unpack_u32(from);
	header->online_cpus = unpack_below(from, MAX_RECORDED_CPUS + 1, "there are too many CPUs");
	header->hz = unpack_u32(from);
	header->interval_ns = unpack_number(from);
	flags = unpack_number(from);
	header->has_idle = flags & HEADER_HAS_IDLE;
	header->has_foreign_misses = !(flags & HEADER_FILTERS_MISSES);
	header->start_time = take_time(from);
	header->wall_offset_ns = unpack_signed(from);
	unpack_require(from, header->online_cpus, "there are no CPUs");
	unpack_require(from, header->interval_ns - 1 < DTP_MAX_INTERVAL_NS,
		       "an interval is out of range");
	unpack_require(from, header->wall_offset_ns + MAX_RECORDED_TIME < 2 * MAX_RECORDED_TIME,
		       "a time is out of range");
	reader->has_header = true;
}

static void take_module(struct reader *reader, struct unpacker *from)
{
	struct profile_module module = { 0 };
	uint64_t kind;

	module.name = take_text(reader, from);
	module.path = take_text(reader, from);
	module.build_id.size = unpack_into(from, module.build_id.bytes, MAX_BUILD_ID_BYTES);
	kind = unpack_number(from);
	module.kind = kind <= CODE_JIT ? kind : CODE_UNKNOWN;
	module.build_id.is_derived = from->left && unpack_number(from) & MODULE_ID_IS_DERIVED;
	STORE(reader, module, module, ADD_UNMERGED);
}

/* A text is stored once, but reports make a copy for each function or place that has it. */
static void charge_texts(struct reader *reader, const struct profile_function *function)
{
	const struct profile_module *module = &reader->profile->modules[function->module];
	size_t bytes = strlen(function->name) + strlen(module->name) + strlen(module->path);

	reader->cost += bytes;
	reader->longest_frame = MAX(reader->longest_frame, bytes);
}

static void take_function(struct reader *reader, struct unpacker *from)
{
	struct profile_function function;

	function.module =
		unpack_below(from, reader->profile->module_count, "a function's module is missing");
	function.start = unpack_signed(from);
	function.name = take_text(reader, from);
	if (!unpack_ok(from))
		return;
	STORE(reader, function, function, ADD_UNMERGED);
	charge_texts(reader, &function);
}

static uint32_t take_function_position(const struct reader *reader, struct unpacker *from)
{
	return unpack_below(from, reader->profile->function_count, "a place's function is missing");
}

/* Renaming can make two places equal, so they are never looked up by their contents. */
static void take_place(struct reader *reader, struct unpacker *from)
{
	struct profile_place place = { .function = take_function_position(reader, from) };
	uint64_t offset = unpack_signed(from), flags = unpack_number(from);
	uint64_t to_file = unpack_signed(from);

	if (!unpack_ok(from))
		return;
	place.address = reader->profile->functions[place.function].start;
	if (place.address != LOST_ADDRESS)
		place.address += offset;
	place.file_offset = flags & PLACE_HAS_FILE ? place.address + to_file : 0;
	place.is_return = flags & PLACE_IS_RETURN;
	STORE(reader, place, place, PROFILE_APPEND);
	charge_texts(reader, &reader->profile->functions[place.function]);
}

static void take_rename(struct reader *reader, struct unpacker *from)
{
	size_t place =
		unpack_below(from, reader->profile->place_count, "a renamed place is missing");
	uint32_t function = take_function_position(reader, from);

	if (!unpack_ok(from))
		return;
	reader->profile->places[place].function = function;
	charge_texts(reader, &reader->profile->functions[function]);
}

/* Returns false if its base was lost. */
static bool take_frames(const struct profile *profile, struct unpacker *from, uint32_t *places,
			size_t depth)
{
	size_t own = unpack_below(from, depth + 1, "a stack has too many frames");
	size_t base = unpack_number(from), shared = depth - own;
	const struct profile_stack *root;

	for (size_t i = 0; i < own; i++)
		places[i] = unpack_below(from, profile->place_count, "a stack's place is missing");
	if (!shared ||
	    !unpack_require(from, base < profile->stack_count, "a stack's root is missing"))
		return true;
	root = &profile->stacks[base];
	if (root->loss == STACKS_DAMAGED)
		return false;
	if (unpack_require(from, shared <= profile_depth(root), "a stack's root is too short"))
		memcpy(places + own, root->places + profile_depth(root) - shared,
		       shared * sizeof(*places));
	return true;
}

static void take_stack(struct reader *reader, struct unpacker *from)
{
	uint32_t places[DTP_MAX_FRAMES + MAX_USER_FRAMES];
	uint64_t flags = unpack_number(from);
	struct profile_stack stack = { .places = places,
				       .kernel_truncated = flags & STACK_KERNEL_TRUNCATED,
				       .user_truncated = flags & STACK_USER_TRUNCATED,
				       .user_incomplete = flags & STACK_USER_INCOMPLETE };

	stack.kernel_depth = unpack_below(from, DTP_MAX_FRAMES + 1, "a stack is too deep");
	stack.user_depth = unpack_below(from, MAX_USER_FRAMES + 1, "a stack is too deep");
	if (flags & (STACK_DROPPED | STACK_THROTTLED))
		stack.loss = flags & STACK_THROTTLED ? STACKS_THROTTLED : STACKS_DROPPED;
	if (!take_frames(reader->profile, from, places, profile_depth(&stack)))
		stack = (struct profile_stack){ places, .loss = STACKS_DAMAGED };
	reader->cost += profile_depth(&stack) * sizeof(*places);
	reader->deepest_stack = MAX(reader->deepest_stack, profile_depth(&stack));
	if (!unpack_ok(from))
		return;
	if (reader->spare != NO_SPARE)
		stack.places = profile_keep_places(reader->profile, &stack);
	STORE(reader, stack, stack, ADD_UNMERGED);
}

static void take_thread(struct reader *reader, struct unpacker *from)
{
	struct profile_thread thread = { 0 };
	size_t length;

	thread.pid = unpack_u32(from);
	thread.tid = unpack_u32(from);
	length = unpack_into(from, thread.comm, sizeof(thread.comm));
	unpack_require(from, !memchr(thread.comm, 0, length), "a text holds a NUL");
	thread.foreign = unpack_number(from) & THREAD_IS_FOREIGN;
	thread.task.start_time = take_time(from);
	thread.task.ppid = unpack_u32(from);
	thread.task.uid = unpack_u32(from);
	thread.task.gid = unpack_u32(from);
	thread.task.policy = unpack_u32(from);
	thread.task.priority = unpack_signed(from);
	thread.task.cgroup_id = unpack_number(from);
	thread.cgroup = take_text(reader, from);
	STORE(reader, thread, thread, ADD_UNMERGED);
}

static void take_samples(struct reader *reader, struct unpacker *from)
{
	samples_unpack(from, &reader->history, reader->profile);
}

static void take_loss(struct reader *reader, struct unpacker *from)
{
	struct profile_loss loss = { 0 };

	loss.time = take_time(from);
	loss.cpu = unpack_below(from, MAX_RECORDED_CPUS, "a CPU is out of range");
	loss.loss.dropped = unpack_number(from);
	loss.loss.missed = unpack_number(from);
	loss.loss.throttled = unpack_number(from);
	unpack_number(from);
	loss.loss.periods = unpack_number(from);
	reader->lost_periods += loss.loss.dropped + loss.loss.missed + loss.loss.throttled;
	profile_add_loss(reader->profile, &loss);
}

static void take_probe(struct reader *reader, struct unpacker *from)
{
	struct profile_probe probe = { .pid = unpack_u32(from) };
	uint64_t role = unpack_number(from);

	probe.role = role <= ROLE_RETURN ? role : ROLE_STATIC;
	probe.provider = take_text(reader, from);
	probe.module = take_text(reader, from);
	probe.function = take_text(reader, from);
	probe.name = take_text(reader, from);
	STORE(reader, probe, probe, PROFILE_APPEND);
}

static void take_hits(struct reader *reader, struct unpacker *from)
{
	hits_unpack(from, &reader->hit_history, reader->profile);
}

static void take_hit_loss(struct reader *reader, struct unpacker *from)
{
	struct profile_hit_loss loss;

	loss.time = take_time(from);
	loss.cpu = unpack_below(from, MAX_RECORDED_CPUS, "a CPU is out of range");
	loss.dropped = unpack_number(from);
	loss.missed_returns = unpack_number(from);
	reader->lost_hits += loss.dropped;
	profile_add_hit_loss(reader->profile, &loss);
}

static void take_clock(struct reader *reader, struct unpacker *from)
{
	uint64_t time = take_time(from);

	/* Chunks with no numbers have nothing else to show their order. */
	if (!unpack_require(from, reader->order.is_numbered || time >= reader->clock,
			    "time goes backwards"))
		return;
	reader->clock = time;
	reader->profile->end_time = MAX(reader->profile->end_time, time);
	reader->profile->has_gap |= reader->is_past_gap;
}

static void take_end(struct reader *reader, struct unpacker *from)
{
	(void)from;
	reader->has_end = true;
}

static bool is_affordable(const struct reader *reader)
{
	const struct profile *profile = reader->profile;
	uint64_t events = profile->sample_count * sizeof(*profile->samples) +
			  profile->hit_count * (sizeof(*profile->hits) + sizeof(*profile->calls)) +
			  profile->argument_count * sizeof(*profile->arguments);
	uint64_t one_stack = (uint64_t)reader->longest_frame * reader->deepest_stack;

	return chunk_is_affordable(&reader->order.chunks, reader->cost + events + one_stack);
}

static uint64_t excess(uint64_t written, uint64_t read)
{
	return written - MIN(written, read);
}

/* What was written before this chunk and has not been read was lost, and keeps its weight. */
static void take_totals(struct reader *reader, struct unpacker *from)
{
	struct profile *profile = reader->profile;
	uint64_t periods =
		excess(unpack_number(from), profile->sample_count + reader->lost_periods);
	uint64_t hits = excess(unpack_number(from), profile->hit_count + reader->lost_hits);
	uint64_t time = take_time(from);

	if (periods)
		profile_add_loss(profile,
				 &(struct profile_loss){ time, UNKNOWN_CPU, .damaged = periods,
							 .damaged_since = profile->end_time });
	if (hits)
		profile_add_hit_loss(
			profile, &(struct profile_hit_loss){ time, UNKNOWN_CPU, .dropped = hits });
	reader->lost_periods += periods;
	reader->lost_hits += hits;
	reader->is_past_gap |= periods || hits;
	profile->end_time = MAX(profile->end_time, time);
}

static void take_chunk_start(struct reader *reader, struct unpacker *from)
{
	size_t counts[LIST_COUNT], missing;

	unpack_number(from);
	unpack_number(from);
	for (size_t i = 0; i < LIST_COUNT; i++)
		counts[i] = unpack_u32(from);
	missing = gaps_count(reader->profile, counts);
	reader->cost += missing * ENTRY_COST;
	if (missing && unpack_require(from, is_affordable(reader), TOO_COSTLY)) {
		unpack_require(from, gaps_fill(reader->profile, counts), "its counts do not agree");
		reader->has_stand_ins = true;
	}
	take_totals(reader, from);
}

static void (*const takers[])(struct reader *reader, struct unpacker *from) = {
	[ENTRY_HEADER] = take_header,	  [ENTRY_MODULE] = take_module,
	[ENTRY_FUNCTION] = take_function, [ENTRY_PLACE] = take_place,
	[ENTRY_RENAME] = take_rename,	  [ENTRY_STACK] = take_stack,
	[ENTRY_THREAD] = take_thread,	  [ENTRY_SAMPLES] = take_samples,
	[ENTRY_LOSS] = take_loss,	  [ENTRY_CLOCK] = take_clock,
	[ENTRY_END] = take_end,		  [ENTRY_PROBE] = take_probe,
	[ENTRY_HITS] = take_hits,	  [ENTRY_HIT_LOSS] = take_hit_loss,
};

/* Spares are of use only after a gap. */
static void take_spare(struct reader *reader, struct unpacker *from)
{
	uint64_t type = unpack_number(from);
	uint32_t position = unpack_u32(from);
	struct unpacker fields = unpack_span(from);
	bool is_definition = type == ENTRY_PROBE ||
			     (type >= ENTRY_MODULE && type <= ENTRY_THREAD && type != ENTRY_RENAME);

	reader->spare = position;
	if (type == ENTRY_HEADER ? !reader->has_header : is_definition && reader->has_stand_ins)
		takers[type](reader, &fields);
}

static void take_entry(struct reader *reader, struct unpacker *from)
{
	uint64_t type = unpack_number(from);
	struct unpacker fields = unpack_span(from);

	reader->cost += ENTRY_COST + fields.left;
	reader->spare = NO_SPARE;
	if (type == ENTRY_CHUNK)
		take_chunk_start(reader, &fields);
	else if (type == ENTRY_SPARE)
		take_spare(reader, &fields);
	else if (type < ARRAY_SIZE(takers) && takers[type] &&
		 unpack_require(from, !reader->has_end, "there is more after the end") &&
		 unpack_require(from, reader->has_header == (type != ENTRY_HEADER),
				"the header is missing or repeated"))
		takers[type](reader, &fields);
	unpack_require(from, is_affordable(reader), TOO_COSTLY);
}

/* Returns the problem, if there is one. The chunk then adds no event. */
static const char *take_chunk(struct reader *reader, const struct packer *contents)
{
	struct profile *profile = reader->profile, before = *profile;
	const char *problem = NULL;
	struct unpacker from = { contents->bytes, contents->length, &problem };

	while (from.left && !problem)
		take_entry(reader, &from);
	if (!problem)
		return NULL;
	profile->sample_count = before.sample_count;
	profile->loss_count = before.loss_count;
	profile->hit_count = before.hit_count;
	profile->hit_loss_count = before.hit_loss_count;
	profile->end_time = before.end_time;
	return problem;
}

static struct error *take_chunks(struct reader *reader)
{
	struct chunk_reader *chunks = &reader->order.chunks;
	const struct numbered_chunk *chunk;
	struct error *error;

	while (!(error = chunk_order_next(&reader->order, &chunk)) && chunk) {
		bool had_header = reader->has_header, had_end = reader->has_end;
		const char *problem = take_chunk(reader, &chunk->contents);
		char *flaw;

		if (!problem)
			continue;
		if (!had_header || !is_affordable(reader))
			return chunk_damage(chunk->start, problem);
		flaw = xasprintf("cannot be used, as %s", problem);
		chunk_note_flaw(chunks, chunk->start, flaw);
		free(flaw);
		reader->has_end = had_end;
		reader->profile->has_gap |= !had_end;
		return NULL;
	}
	if (error)
		return error;
	if (!reader->has_header && chunks->flaw)
		return error_create("the recording is damaged, and has no header: %s",
				    chunks->flaw);
	if (!reader->has_header)
		return error_create(
			"the recording was cut short before its first chunk: it holds nothing");
	reader->profile->has_gap |= chunk_order_is_stranded(&reader->order);
	return NULL;
}

/* Whoever uses the profile may count on every sample and hit being within these. */
static void settle_ends(struct profile *profile)
{
	if (profile->sample_count)
		profile->header.start_time =
			MIN(profile->header.start_time, profile->samples[0].time);
	if (profile->hit_count)
		profile->header.start_time = MIN(profile->header.start_time, profile->hits[0].time);
	profile->end_time = MAX(profile->end_time, profile->header.start_time);
}

static char *describe_damage(const struct reader *reader, const char *path)
{
	const struct profile *profile = reader->profile;
	double seconds = (double)(profile->end_time - profile->header.start_time) / NS_PER_SECOND;
	const char *flaw = reader->order.chunks.flaw;
	char *name = text_escaped(path), *warning = NULL;

	if (flaw && reader->has_end)
		warning =
			xasprintf("%s is damaged: %s; %s", name, flaw,
				  reader->is_past_gap ? "using all the rest" : "no sample is lost");
	else if (flaw)
		warning =
			xasprintf("%s is damaged: %s; using its first %.1f s", name, flaw, seconds);
	else if (!reader->has_end)
		warning = xasprintf(
			"%s was cut short, or is still being written: using its first %.1f s", name,
			seconds);
	free(name);
	return warning;
}

struct error *recording_read_as_is(struct profile *profile, const char *path, char **warning)
{
	struct reader reader = { .profile = profile };
	struct error *error = chunk_reader_init(&reader.order.chunks, path) ?: take_chunks(&reader);

	settle_ends(profile);
	if (!error && reader.has_stand_ins)
		gaps_mark(profile);
	if (!error) {
		hook_places_share(profile);
		calls_pair(profile);
	}
	*warning = error ? NULL : describe_damage(&reader, path);
	chunk_order_deinit(&reader.order);
	sample_history_deinit(&reader.history);
	hit_history_deinit(&reader.hit_history);
	return text_wrap_error(error, path);
}

struct error *recording_read(struct profile *profile, const char *path, char **warning)
{
	struct error *error = recording_read_as_is(profile, path, warning);

	if (!error)
		lost_time_add(profile);
	return error;
}
