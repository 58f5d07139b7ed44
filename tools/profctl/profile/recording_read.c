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
#include "profile/recording.h"
#include "profile/recording_chunks.h"
#include "profile/recording_format.h"
#include "profile/recording_hits.h"
#include "profile/recording_samples.h"

/* A small file may not ask for much memory or time. Real ones grow 10 to 30 times. */
#define FREE_BYTES (UINT64_C(256) << 20)
#define MAX_GROWTH 1024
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

struct reader {
	struct profile *profile;
	struct chunk_reader chunks;
	struct sample_history history;
	struct hit_history hit_history;
	uint64_t cost; /* in bytes, but for the samples and hits */
	size_t longest_frame, deepest_stack; /* some formats hold all of a stack's texts at once */
	bool has_header, has_end;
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

	header->host = take_text(reader, from);
	header->kernel_release = take_text(reader, from);
	header->tool_version = take_text(reader, from);
	header->target = take_text(reader, from);
	header->target_pid = unpack_u32(from);
	header->online_cpus = unpack_below(from, MAX_RECORDED_CPUS + 1, "there are too many CPUs");
	header->hz = unpack_u32(from);
	header->interval_ns = unpack_number(from);
	header->has_idle = unpack_number(from) & HEADER_HAS_IDLE;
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
	ADD_UNMERGED(reader->profile, module, module);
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
	ADD_UNMERGED(reader->profile, function, function);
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
	place.address = reader->profile->functions[place.function].start + offset;
	place.file_offset = flags & PLACE_HAS_FILE ? place.address + to_file : 0;
	place.is_return = flags & PLACE_IS_RETURN;
	PROFILE_APPEND(reader->profile, place, place);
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

static void take_frames(const struct profile *profile, struct unpacker *from, uint32_t *places,
			size_t depth)
{
	size_t own = unpack_below(from, depth + 1, "a stack has too many frames");
	size_t base = unpack_number(from), shared = depth - own;
	const struct profile_stack *root;

	for (size_t i = 0; i < own; i++)
		places[i] = unpack_below(from, profile->place_count, "a stack's place is missing");
	if (!shared ||
	    !unpack_require(from, base < profile->stack_count, "a stack's root is missing"))
		return;
	root = &profile->stacks[base];
	if (unpack_require(from, shared <= profile_depth(root), "a stack's root is too short"))
		memcpy(places + own, root->places + profile_depth(root) - shared,
		       shared * sizeof(*places));
}

static void take_stack(struct reader *reader, struct unpacker *from)
{
	uint32_t places[2 * DTP_MAX_FRAMES];
	uint64_t flags = unpack_number(from);
	struct profile_stack stack = { .places = places,
				       .kernel_truncated = flags & STACK_KERNEL_TRUNCATED,
				       .user_truncated = flags & STACK_USER_TRUNCATED,
				       .user_incomplete = flags & STACK_USER_INCOMPLETE };

	stack.kernel_depth = unpack_below(from, DTP_MAX_FRAMES + 1, "a stack is too deep");
	stack.user_depth = unpack_below(from, DTP_MAX_FRAMES + 1, "a stack is too deep");
	take_frames(reader->profile, from, places, profile_depth(&stack));
	reader->cost += profile_depth(&stack) * sizeof(*places);
	reader->deepest_stack = MAX(reader->deepest_stack, profile_depth(&stack));
	if (unpack_ok(from))
		ADD_UNMERGED(reader->profile, stack, stack);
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
	ADD_UNMERGED(reader->profile, thread, thread);
}

static void take_samples(struct reader *reader, struct unpacker *from)
{
	samples_unpack(from, &reader->history, reader->profile);
}

static void take_loss(struct reader *reader, struct unpacker *from)
{
	struct profile_loss loss;

	loss.time = take_time(from);
	loss.cpu = unpack_below(from, MAX_RECORDED_CPUS, "a CPU is out of range");
	loss.loss.dropped = unpack_number(from);
	loss.loss.missed = unpack_number(from);
	loss.loss.throttled = unpack_number(from);
	loss.loss.stripped = unpack_number(from);
	loss.loss.periods = unpack_number(from);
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
	profile_add_probe(reader->profile, &probe);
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
	profile_add_hit_loss(reader->profile, &loss);
}

static void take_clock(struct reader *reader, struct unpacker *from)
{
	uint64_t time = take_time(from);

	reader->profile->end_time = MAX(reader->profile->end_time, time);
}

static void take_end(struct reader *reader, struct unpacker *from)
{
	(void)from;
	reader->has_end = true;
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

static bool is_affordable(const struct reader *reader)
{
	const struct profile *profile = reader->profile;
	uint64_t events = profile->sample_count * sizeof(*profile->samples) +
			  profile->hit_count * (sizeof(*profile->hits) + sizeof(*profile->calls)) +
			  profile->argument_count * sizeof(*profile->arguments);
	uint64_t one_stack = (uint64_t)reader->longest_frame * reader->deepest_stack;

	return reader->cost + events + one_stack <= FREE_BYTES + MAX_GROWTH * reader->chunks.end;
}

static void take_entry(struct reader *reader, struct unpacker *from)
{
	uint64_t type = unpack_number(from);
	struct unpacker fields = unpack_span(from);

	reader->cost += ENTRY_COST + fields.left;
	if (type < ARRAY_SIZE(takers) && takers[type] &&
	    unpack_require(from, !reader->has_end, "there is more after the end") &&
	    unpack_require(from, reader->has_header == (type != ENTRY_HEADER),
			   "the header is missing or repeated"))
		takers[type](reader, &fields);
	unpack_require(from, is_affordable(reader),
		       "it expands to far more than its size can hold");
}

static struct error *take_chunks(struct reader *reader)
{
	const struct packer *contents = &reader->chunks.contents;
	const char *problem = NULL;
	struct error *error;
	bool found;

	while (!(error = chunk_read(&reader->chunks, &found)) && found) {
		struct unpacker from = { contents->bytes, contents->length, &problem };

		while (from.left && !problem)
			take_entry(reader, &from);
		if (problem)
			return chunk_damage(&reader->chunks, problem);
	}
	if (!error && !reader->has_header)
		return error_create(
			"the recording was cut short before its first chunk: it holds nothing");
	return error;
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

static char *describe_cut(const struct profile *profile, const char *path)
{
	char *name = text_escaped(path);
	char *warning = xasprintf(
		"%s was cut short, or is still being written: using its first %.1f s", name,
		(double)(profile->end_time - profile->header.start_time) / NS_PER_SECOND);

	free(name);
	return warning;
}

struct error *recording_read(struct profile *profile, const char *path, char **warning)
{
	struct reader reader = { .profile = profile };
	struct error *error = chunk_reader_init(&reader.chunks, path) ?: take_chunks(&reader);

	settle_ends(profile);
	if (!error) {
		hook_places_share(profile);
		calls_pair(profile);
	}
	*warning = error || reader.has_end ? NULL : describe_cut(profile, path);
	chunk_reader_deinit(&reader.chunks);
	sample_history_deinit(&reader.history);
	hit_history_deinit(&reader.hit_history);
	return text_wrap_error(error, path);
}
