// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/memory.h"
#include "profile/recording.h"
#include "profile/recording_chunks.h"
#include "profile/recording_format.h"
#include "profile/recording_hits.h"
#include "profile/recording_samples.h"

/* With the largest record on top, this stays far below MAX_CHUNK_BYTES. */
#define FULL_CHUNK_BYTES (1U << 20)
#define ROOT_BITS 18

struct recording_writer {
	struct profile *profile;
	struct chunk_writer chunks;
	struct packer chunk, fields;
	struct sample_history history;
	struct hit_history hit_history;
	size_t modules, functions, places, stacks, threads, probes; /* how many have been written */
	uint32_t *place_functions; /* as they were written */
	size_t place_capacity;
	/* By the hash of some outer frames, a stack that had them. */
	uint32_t roots[1 << ROOT_BITS];
};

/* Makes a record of the fields that were packed since the last one. */
static void end_entry(struct recording_writer *writer, enum entry_type type)
{
	pack_number(&writer->chunk, type);
	pack_part(&writer->chunk, &writer->fields);
	if (writer->chunk.length >= FULL_CHUNK_BYTES)
		chunk_write(&writer->chunks, &writer->chunk);
}

static struct error *end_chunk(struct recording_writer *writer)
{
	chunk_write(&writer->chunks, &writer->chunk);
	if (writer->chunks.failure)
		return error_from_errno(writer->chunks.failure, "cannot write the recording");
	return NULL;
}

static void put_header(struct recording_writer *writer, const struct profile_header *header)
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
	pack_number(out, header->has_idle ? HEADER_HAS_IDLE : 0);
	pack_number(out, header->start_time);
	pack_signed(out, header->wall_offset_ns);
	end_entry(writer, ENTRY_HEADER);
}

static void put_module(struct recording_writer *writer, const struct profile_module *module)
{
	pack_text(&writer->fields, module->name);
	pack_text(&writer->fields, module->path);
	pack_span(&writer->fields, module->build_id.bytes, module->build_id.size);
	pack_number(&writer->fields, module->kind);
	end_entry(writer, ENTRY_MODULE);
}

static void put_function(struct recording_writer *writer, const struct profile_function *function)
{
	pack_number(&writer->fields, function->module);
	pack_signed(&writer->fields, function->start);
	pack_text(&writer->fields, function->name);
	end_entry(writer, ENTRY_FUNCTION);
}

static void put_place(struct recording_writer *writer, size_t position)
{
	const struct profile_place *place = &writer->profile->places[position];
	struct packer *out = &writer->fields;

	pack_number(out, place->function);
	pack_signed(out, place->address - writer->profile->functions[place->function].start);
	pack_number(out, (place->is_return ? PLACE_IS_RETURN : 0) |
				 (place->file_offset ? PLACE_HAS_FILE : 0));
	pack_signed(out, place->file_offset ? place->file_offset - place->address : 0);
	end_entry(writer, ENTRY_PLACE);
	writer->place_functions = xgrow(writer->place_functions, &writer->place_capacity,
					position + 1, sizeof(*writer->place_functions));
	writer->place_functions[position] = place->function;
}

static void put_renames(struct recording_writer *writer)
{
	for (size_t i = 0; i < writer->places; i++) {
		uint32_t function = writer->profile->places[i].function;

		if (function == writer->place_functions[i])
			continue;
		writer->place_functions[i] = function;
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

static void put_stack(struct recording_writer *writer, uint32_t position)
{
	const struct profile_stack *stack = &writer->profile->stacks[position];
	struct packer *out = &writer->fields;
	uint32_t base;
	size_t shared = find_root(writer, position, &base);

	pack_number(out, (stack->kernel_truncated ? STACK_KERNEL_TRUNCATED : 0) |
				 (stack->user_truncated ? STACK_USER_TRUNCATED : 0) |
				 (stack->user_incomplete ? STACK_USER_INCOMPLETE : 0));
	pack_number(out, stack->kernel_depth);
	pack_number(out, stack->user_depth);
	pack_number(out, profile_depth(stack) - shared);
	pack_number(out, base);
	for (size_t i = 0; i < profile_depth(stack) - shared; i++)
		pack_number(out, stack->places[i]);
	end_entry(writer, ENTRY_STACK);
}

static void put_thread(struct recording_writer *writer, const struct profile_thread *thread)
{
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
	end_entry(writer, ENTRY_THREAD);
}

static void put_loss(struct recording_writer *writer, const struct profile_loss *loss)
{
	struct packer *out = &writer->fields;

	pack_number(out, loss->time);
	pack_number(out, loss->cpu);
	pack_number(out, loss->loss.dropped);
	pack_number(out, loss->loss.missed);
	pack_number(out, loss->loss.throttled);
	pack_number(out, loss->loss.stripped);
	pack_number(out, loss->loss.periods);
	end_entry(writer, ENTRY_LOSS);
}

static void put_probe(struct recording_writer *writer, const struct profile_probe *probe)
{
	struct packer *out = &writer->fields;

	pack_number(out, probe->pid);
	pack_number(out, probe->role);
	pack_text(out, probe->provider);
	pack_text(out, probe->module);
	pack_text(out, probe->function);
	pack_text(out, probe->name);
	end_entry(writer, ENTRY_PROBE);
}

static void put_hit_loss(struct recording_writer *writer, const struct profile_hit_loss *loss)
{
	pack_number(&writer->fields, loss->time);
	pack_number(&writer->fields, loss->cpu);
	pack_number(&writer->fields, loss->dropped);
	pack_number(&writer->fields, loss->missed_returns);
	end_entry(writer, ENTRY_HIT_LOSS);
}

static void put_hits(struct recording_writer *writer)
{
	struct profile *profile = writer->profile;

	for (size_t i = 0; i < profile->hit_count; i += MAX_BATCH_HITS) {
		hits_pack(&writer->fields, &writer->hit_history, profile, profile->hits + i,
			  MIN(profile->hit_count - i, MAX_BATCH_HITS));
		end_entry(writer, ENTRY_HITS);
	}
	for (size_t i = 0; i < profile->hit_loss_count; i++)
		put_hit_loss(writer, &profile->hit_losses[i]);
	profile->hit_count = 0;
	profile->argument_count = 0;
	profile->hit_loss_count = 0;
}

static void put_definitions(struct recording_writer *writer)
{
	const struct profile *profile = writer->profile;

	while (writer->modules < profile->module_count)
		put_module(writer, &profile->modules[writer->modules++]);
	while (writer->functions < profile->function_count)
		put_function(writer, &profile->functions[writer->functions++]);
	put_renames(writer);
	while (writer->places < profile->place_count)
		put_place(writer, writer->places++);
	while (writer->stacks < profile->stack_count)
		put_stack(writer, writer->stacks++);
	while (writer->threads < profile->thread_count)
		put_thread(writer, &profile->threads[writer->threads++]);
	while (writer->probes < profile->probe_count)
		put_probe(writer, &profile->probes[writer->probes++]);
}

static void put_news(struct recording_writer *writer)
{
	struct profile *profile = writer->profile;

	put_definitions(writer);
	for (size_t i = 0; i < profile->sample_count; i += MAX_BATCH_SAMPLES) {
		samples_pack(&writer->fields, &writer->history, profile, profile->samples + i,
			     MIN(profile->sample_count - i, MAX_BATCH_SAMPLES));
		end_entry(writer, ENTRY_SAMPLES);
	}
	for (size_t i = 0; i < profile->loss_count; i++)
		put_loss(writer, &profile->losses[i]);
	put_hits(writer);
	pack_number(&writer->fields, profile->end_time);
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
	put_header(writer, &profile->header);
	error = end_chunk(writer);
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
	chunk_write(&writer->chunks, &writer->chunk);
	end_entry(writer, ENTRY_END);
	return end_chunk(writer);
}
