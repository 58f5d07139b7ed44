// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/memory.h"
#include "source/recording/chunks.h"
#include "source/recording/format.h"
#include "source/recording/hits.h"
#include "source/recording/recording.h"
#include "source/recording/samples.h"

/* With the largest record on top, this stays far below MAX_CHUNK_BYTES. */
#define FULL_CHUNK_BYTES (1U << 20)
#define ROOT_BITS 18

/* A bad disk block can take neighbouring chunks, so a second spare comes this many later. */
#define SPARE_DISTANCE 16

struct next_spare {
	uint32_t chunk; /* the first that may have it */
	bool is_last;
};

struct written_list {
	struct next_spare *spares;
	size_t count, capacity;
};

struct recording_writer {
	struct profile *profile;
	struct chunk_writer chunks;
	struct packer chunk, fields, spare;
	struct sample_history history;
	struct hit_history hit_history;
	struct written_list lists[LIST_COUNT];
	uint64_t identity, chunk_count;
	uint64_t periods, hits, clock; /* so far, with those that were lost */
	uint32_t *place_functions; /* as they were written */
	size_t place_capacity;
	/* By the hash of some outer frames, a stack that had them. */
	uint32_t roots[1 << ROOT_BITS];
};

static void refer(struct recording_writer *writer, enum list list, size_t position);

/* This lets a reader put chunks in order, and go on after one that it has lost. */
static void begin_chunk(struct recording_writer *writer)
{
	struct packer *out = &writer->fields;

	pack_number(out, writer->identity);
	pack_number(out, writer->chunk_count++);
	for (size_t i = 0; i < LIST_COUNT; i++)
		pack_number(out, writer->lists[i].count);
	pack_number(out, writer->periods);
	pack_number(out, writer->hits);
	pack_number(out, MAX(writer->clock, writer->history.time));
	pack_number(&writer->chunk, ENTRY_CHUNK);
	pack_part(&writer->chunk, out);
}

static void next_chunk(struct recording_writer *writer)
{
	chunk_write(&writer->chunks, &writer->chunk);
	begin_chunk(writer);
}

/* Makes a record of the fields that were packed since the last one. */
static void end_entry(struct recording_writer *writer, enum entry_type type)
{
	pack_number(&writer->chunk, type);
	pack_part(&writer->chunk, &writer->fields);
	if (writer->chunk.length >= FULL_CHUNK_BYTES)
		next_chunk(writer);
}

/* The same, for a second copy of an earlier record. */
static void end_spare(struct recording_writer *writer, enum entry_type type, size_t position)
{
	struct packer fields = writer->fields;

	writer->fields = writer->spare;
	pack_number(&writer->fields, type);
	pack_number(&writer->fields, position);
	pack_part(&writer->fields, &fields);
	writer->spare = fields;
	end_entry(writer, ENTRY_SPARE);
}

static struct error *end_chunk(struct recording_writer *writer)
{
	next_chunk(writer);
	if (writer->chunks.failure)
		return error_from_errno(writer->chunks.failure, "cannot write the recording");
	return NULL;
}

static void pack_header(struct recording_writer *writer, const struct profile_header *header)
{
	struct packer *out = &writer->fields;

	pack_text(out, header->host);
	pack_text(out, header->kernel_release);
	pack_text(out, header->tool_version);
	pack_text(out, header->target);
	pack_number(out, header->target_pid);
	pack_number(out, header->online_cpus);
	pack_number(out, header->hz);
	pack_number(out, header->interval_ns);
	pack_number(out, (header->has_idle ? HEADER_HAS_IDLE : 0) |
				 (header->has_foreign_misses ? 0 : HEADER_FILTERS_MISSES));
	pack_number(out, header->start_time);
	pack_signed(out, header->wall_offset_ns);
}

static void pack_module(struct recording_writer *writer, size_t position)
{
	const struct profile_module *module = &writer->profile->modules[position];

	pack_text(&writer->fields, module->name);
	pack_text(&writer->fields, module->path);
	pack_span(&writer->fields, module->build_id.bytes, module->build_id.size);
	pack_number(&writer->fields, module->kind);
	pack_number(&writer->fields, module->build_id.is_derived ? MODULE_ID_IS_DERIVED : 0);
}

static void pack_function(struct recording_writer *writer, size_t position)
{
	const struct profile_function *function = &writer->profile->functions[position];

	refer(writer, LIST_MODULES, function->module);
	pack_number(&writer->fields, function->module);
	pack_signed(&writer->fields, function->start);
	pack_text(&writer->fields, function->name);
}

static void pack_place(struct recording_writer *writer, size_t position)
{
	const struct profile_place *place = &writer->profile->places[position];
	struct packer *out = &writer->fields;

	refer(writer, LIST_FUNCTIONS, place->function);
	pack_number(out, place->function);
	pack_signed(out, place->address - writer->profile->functions[place->function].start);
	pack_number(out, (place->is_return ? PLACE_IS_RETURN : 0) |
				 (place->file_offset ? PLACE_HAS_FILE : 0));
	pack_signed(out, place->file_offset ? place->file_offset - place->address : 0);
	writer->place_functions = xgrow(writer->place_functions, &writer->place_capacity,
					position + 1, sizeof(*writer->place_functions));
	writer->place_functions[position] = place->function;
}

static void put_renames(struct recording_writer *writer)
{
	for (size_t i = 0; i < writer->lists[LIST_PLACES].count; i++) {
		uint32_t function = writer->profile->places[i].function;

		if (function == writer->place_functions[i])
			continue;
		writer->place_functions[i] = function;
		refer(writer, LIST_FUNCTIONS, function);
		pack_number(&writer->fields, i);
		pack_number(&writer->fields, function);
		end_entry(writer, ENTRY_RENAME);
	}
}

static bool share_root(const struct profile_stack *a, const struct profile_stack *b, size_t frames)
{
	return profile_depth(b) >= frames &&
	       !memcmp(a->places + profile_depth(a) - frames, b->places + profile_depth(b) - frames,
		       frames * sizeof(*a->places));
}

/* Finds an earlier stack with many of the same outer frames, and returns how many. */
static size_t find_root(struct recording_writer *writer, uint32_t position, uint32_t *base)
{
	const struct profile_stack *stacks = writer->profile->stacks, *stack = &stacks[position];
	size_t depth = profile_depth(stack), shared = depth;
	uint32_t slots[depth + 1];
	uint64_t hash = 0;

	for (size_t frames = 1; frames <= depth; frames++) {
		hash = (hash + stack->places[depth - frames] + 1) * UINT64_C(0x9e3779b97f4a7c15);
		slots[frames] = hash >> (64 - ROOT_BITS);
	}
	while (position && shared &&
	       !share_root(stack, &stacks[writer->roots[slots[shared]]], shared))
		shared--;
	shared = position ? shared : 0;
	*base = shared ? writer->roots[slots[shared]] : 0;
	for (size_t frames = shared + 1; frames <= depth; frames++)
		writer->roots[slots[frames]] = position;
	return shared;
}

static void pack_stack(struct recording_writer *writer, size_t position)
{
	const struct profile_stack *stack = &writer->profile->stacks[position];
	struct packer *out = &writer->fields;
	bool is_spare = position < writer->lists[LIST_STACKS].count;
	uint32_t base = 0;
	size_t shared = is_spare ? 0 : find_root(writer, position, &base);

	if (shared)
		refer(writer, LIST_STACKS, base);
	for (size_t i = 0; i < profile_depth(stack) - shared; i++)
		refer(writer, LIST_PLACES, stack->places[i]);
	pack_number(out, (stack->kernel_truncated ? STACK_KERNEL_TRUNCATED : 0) |
				 (stack->user_truncated ? STACK_USER_TRUNCATED : 0) |
				 (stack->user_incomplete ? STACK_USER_INCOMPLETE : 0) |
				 (stack->loss == STACKS_THROTTLED ? STACK_THROTTLED :
				  stack->loss			  ? STACK_DROPPED :
								    0));
	pack_number(out, stack->kernel_depth);
	pack_number(out, stack->user_depth);
	pack_number(out, profile_depth(stack) - shared);
	pack_number(out, base);
	for (size_t i = 0; i < profile_depth(stack) - shared; i++)
		pack_number(out, stack->places[i]);
}

static void pack_thread(struct recording_writer *writer, size_t position)
{
	const struct profile_thread *thread = &writer->profile->threads[position];
	struct packer *out = &writer->fields;

	pack_number(out, thread->pid);
	pack_number(out, thread->tid);
	pack_span(out, thread->comm, strnlen(thread->comm, sizeof(thread->comm)));
	pack_number(out, thread->foreign ? THREAD_IS_FOREIGN : 0);
	pack_number(out, thread->task.start_time);
	pack_number(out, thread->task.ppid);
	pack_number(out, thread->task.uid);
	pack_number(out, thread->task.gid);
	pack_number(out, thread->task.policy);
	pack_signed(out, thread->task.priority);
	pack_number(out, thread->task.cgroup_id);
	pack_text(out, thread->cgroup);
}

static void put_loss(struct recording_writer *writer, const struct profile_loss *loss)
{
	struct packer *out = &writer->fields;

	pack_number(out, loss->time);
	pack_number(out, loss->cpu);
	pack_number(out, loss->loss.dropped);
	pack_number(out, loss->loss.missed);
	pack_number(out, loss->loss.throttled);
	pack_number(out, 0);
	pack_number(out, loss->loss.periods);
	writer->periods += loss->loss.dropped + loss->loss.missed + loss->loss.throttled;
	end_entry(writer, ENTRY_LOSS);
}

static void pack_probe(struct recording_writer *writer, size_t position)
{
	const struct profile_probe *probe = &writer->profile->probes[position];
	struct packer *out = &writer->fields;

	pack_number(out, probe->pid);
	pack_number(out, probe->role);
	pack_text(out, probe->provider);
	pack_text(out, probe->module);
	pack_text(out, probe->function);
	pack_text(out, probe->name);
}

static const struct {
	enum entry_type type;
	void (*pack)(struct recording_writer *writer, size_t position);
} definitions[LIST_COUNT] = {
	[LIST_MODULES] = { ENTRY_MODULE, pack_module },
	[LIST_FUNCTIONS] = { ENTRY_FUNCTION, pack_function },
	[LIST_PLACES] = { ENTRY_PLACE, pack_place },
	[LIST_STACKS] = { ENTRY_STACK, pack_stack },
	[LIST_THREADS] = { ENTRY_THREAD, pack_thread },
	[LIST_PROBES] = { ENTRY_PROBE, pack_probe },
};

/*
 * The first later chunk that needs a thing repeats it, so that losing one chunk costs the others
 * nothing. Call this before packing any field.
 */
static void refer(struct recording_writer *writer, enum list list, size_t position)
{
	struct next_spare *next = &writer->lists[list].spares[position];

	if (writer->chunk_count < next->chunk)
		return;
	*next = (struct next_spare){ next->is_last ? UINT32_MAX :
						     writer->chunk_count + SPARE_DISTANCE,
				     true };
	definitions[list].pack(writer, position);
	end_spare(writer, definitions[list].type, position);
}

static void define_up_to(struct recording_writer *writer, enum list list, size_t count)
{
	struct written_list *written = &writer->lists[list];

	written->spares =
		xgrow(written->spares, &written->capacity, count + 1, sizeof(*written->spares));
	while (written->count < count) {
		definitions[list].pack(writer, written->count);
		written->spares[written->count++] =
			(struct next_spare){ .chunk = writer->chunk_count + 1 };
		end_entry(writer, definitions[list].type);
	}
}

static void put_samples(struct recording_writer *writer, const struct profile_sample *samples,
			size_t count)
{
	for (size_t i = 0; i < count; i++) {
		refer(writer, LIST_STACKS, samples[i].stack);
		refer(writer, LIST_THREADS, samples[i].thread);
	}
	samples_pack(&writer->fields, &writer->history, writer->profile, samples, count);
	writer->periods += count;
	end_entry(writer, ENTRY_SAMPLES);
}

static void put_hit_batch(struct recording_writer *writer, const struct profile_hit *hits,
			  size_t count)
{
	for (size_t i = 0; i < count; i++) {
		refer(writer, LIST_THREADS, hits[i].thread);
		refer(writer, LIST_PROBES, hits[i].probe);
		if (hits[i].callee)
			refer(writer, LIST_PLACES, hits[i].callee - 1);
		if (hits[i].call_site)
			refer(writer, LIST_PLACES, hits[i].call_site - 1);
	}
	hits_pack(&writer->fields, &writer->hit_history, writer->profile, hits, count);
	writer->hits += count;
	end_entry(writer, ENTRY_HITS);
}

static void put_hit_loss(struct recording_writer *writer, const struct profile_hit_loss *loss)
{
	pack_number(&writer->fields, loss->time);
	pack_number(&writer->fields, loss->cpu);
	pack_number(&writer->fields, loss->dropped);
	pack_number(&writer->fields, loss->missed_returns);
	writer->hits += loss->dropped;
	end_entry(writer, ENTRY_HIT_LOSS);
}

static void put_hits(struct recording_writer *writer)
{
	struct profile *profile = writer->profile;

	for (size_t i = 0; i < profile->hit_count; i += MAX_BATCH_HITS)
		put_hit_batch(writer, profile->hits + i,
			      MIN(profile->hit_count - i, MAX_BATCH_HITS));
	for (size_t i = 0; i < profile->hit_loss_count; i++)
		put_hit_loss(writer, &profile->hit_losses[i]);
	profile->hit_count = 0;
	profile->argument_count = 0;
	profile->hit_loss_count = 0;
}

static void put_definitions(struct recording_writer *writer)
{
	const struct profile *profile = writer->profile;

	define_up_to(writer, LIST_MODULES, profile->module_count);
	define_up_to(writer, LIST_FUNCTIONS, profile->function_count);
	put_renames(writer);
	define_up_to(writer, LIST_PLACES, profile->place_count);
	define_up_to(writer, LIST_STACKS, profile->stack_count);
	define_up_to(writer, LIST_THREADS, profile->thread_count);
	define_up_to(writer, LIST_PROBES, profile->probe_count);
}

static void put_news(struct recording_writer *writer)
{
	struct profile *profile = writer->profile;

	put_definitions(writer);
	for (size_t i = 0; i < profile->sample_count; i += MAX_BATCH_SAMPLES)
		put_samples(writer, profile->samples + i,
			    MIN(profile->sample_count - i, MAX_BATCH_SAMPLES));
	for (size_t i = 0; i < profile->loss_count; i++)
		put_loss(writer, &profile->losses[i]);
	put_hits(writer);
	writer->clock = profile->end_time;
	pack_number(&writer->fields, writer->clock);
	end_entry(writer, ENTRY_CLOCK);
	profile->sample_count = 0;
	profile->loss_count = 0;
}

struct error *recording_writer_create(struct recording_writer **result, int fd,
				      struct profile *profile)
{
	struct recording_writer *writer = xcalloc(1, sizeof(*writer));
	struct error *error;

	writer->profile = profile;
	chunk_writer_init(&writer->chunks, fd);
	writer->identity = profile->header.start_time;
	begin_chunk(writer);
	pack_header(writer, &profile->header);
	pack_number(&writer->chunk, ENTRY_HEADER);
	pack_part(&writer->chunk, &writer->fields);
	error = end_chunk(writer);
	pack_header(writer, &profile->header);
	end_spare(writer, ENTRY_HEADER, 0);
	*result = error ? NULL : writer;
	if (error)
		recording_writer_destroy(writer);
	return error;
}

void recording_writer_destroy(struct recording_writer *writer)
{
	if (!writer)
		return;
	chunk_writer_deinit(&writer->chunks);
	packer_deinit(&writer->chunk);
	packer_deinit(&writer->fields);
	packer_deinit(&writer->spare);
	for (size_t i = 0; i < LIST_COUNT; i++)
		free(writer->lists[i].spares);
	sample_history_deinit(&writer->history);
	hit_history_deinit(&writer->hit_history);
	free(writer->place_functions);
	free(writer);
}

struct error *recording_flush(struct recording_writer *writer)
{
	put_news(writer);
	return end_chunk(writer);
}

struct error *recording_finish(struct recording_writer *writer)
{
	put_news(writer);
	next_chunk(writer);
	end_entry(writer, ENTRY_END);
	return end_chunk(writer);
}
