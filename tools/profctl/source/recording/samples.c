// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "source/recording/samples.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/memory.h"
#include "source/recording/format.h"

enum column {
	COLUMN_CPU,
	COLUMN_THREAD,
	COLUMN_STACK,
	COLUMN_CONTEXT,
	COLUMN_INTERVAL,
	COLUMN_PERIODS,
	COLUMN_DRIFT,
	COLUMN_LATENESS,
	COLUMN_CPU_TIME,
	COLUMN_PC,
	COLUMN_BASES, /* since 1.2 */
	COLUMN_COUNT,
};

enum pc_form {
	PC_NONE,
	PC_SAME_BIAS,
	PC_NEW_BIAS,
	PC_FORM_COUNT,
};

struct cpu_history {
	uint64_t batch; /* the last that had it */
	uint64_t deadline;
};

struct thread_history {
	uint64_t batch;
	uint64_t cpu_time_ns;
	uint64_t bias; /* from the linker's addresses to those that the code ran at */
};

void sample_history_deinit(struct sample_history *history)
{
	free(history->cpus);
	free(history->threads);
}

static void *grow_zeroed(void *items, size_t *capacity, size_t needed, size_t size)
{
	size_t old = *capacity;

	if (needed <= old)
		return items;
	items = xgrow(items, capacity, needed, size);
	memset((char *)items + old * size, 0, (*capacity - old) * size);
	return items;
}

static void make_room(struct sample_history *history, const struct profile_sample *sample)
{
	history->cpus = grow_zeroed(history->cpus, &history->cpu_capacity, sample->cpu + 1,
				    sizeof(*history->cpus));
	history->threads = grow_zeroed(history->threads, &history->thread_capacity,
				       (size_t)sample->thread + 1, sizeof(*history->threads));
}

static void remember(struct sample_history *history, const struct profile_sample *sample)
{
	history->time = sample->time;
	history->interval_ns = sample->interval_ns;
	history->weight += sample->interval_ns;
	history->unseen_stack = MAX(history->unseen_stack, sample->stack + 1);
	history->cpus[sample->cpu].deadline = sample->time - sample->lateness_ns;
	history->cpus[sample->cpu].batch = history->batch;
	history->threads[sample->thread].cpu_time_ns = sample->cpu_time_ns;
	history->threads[sample->thread].batch = history->batch;
}

/* A record says what it is relative to, so that it can be read when an earlier one cannot. */
static void pack_bases(struct packer *column, const struct sample_history *history,
		       const struct profile_sample *sample)
{
	const struct thread_history *thread = &history->threads[sample->thread];

	if (history->cpus[sample->cpu].batch != history->batch)
		pack_number(column, history->cpus[sample->cpu].deadline);
	if (thread->batch != history->batch) {
		pack_number(column, thread->cpu_time_ns);
		pack_signed(column, thread->bias);
	}
}

static void unpack_bases(struct unpacker *column, struct sample_history *history,
			 const struct profile_sample *sample)
{
	struct thread_history *thread = &history->threads[sample->thread];

	if (history->cpus[sample->cpu].batch != history->batch)
		history->cpus[sample->cpu].deadline = unpack_number(column);
	if (thread->batch != history->batch) {
		thread->cpu_time_ns = unpack_number(column);
		thread->bias = unpack_signed(column);
	}
}

static uint64_t user_leaf(const struct profile *profile, const struct profile_sample *sample)
{
	const struct profile_stack *stack = &profile->stacks[sample->stack];

	return stack->user_depth ? profile->places[stack->places[stack->kernel_depth]].address : 0;
}

static void pack_times(struct packer *columns, const struct sample_history *history,
		       const struct profile_sample *sample)
{
	uint64_t passed = sample->time - sample->lateness_ns - history->cpus[sample->cpu].deadline;
	uint64_t periods = passed / sample->interval_ns;

	pack_signed(&columns[COLUMN_INTERVAL], sample->interval_ns - history->interval_ns);
	pack_number(&columns[COLUMN_PERIODS], periods);
	pack_number(&columns[COLUMN_DRIFT], passed - periods * sample->interval_ns);
	pack_number(&columns[COLUMN_LATENESS], sample->lateness_ns);
	pack_signed(&columns[COLUMN_CPU_TIME],
		    sample->cpu_time_ns - history->threads[sample->thread].cpu_time_ns);
}

static void unpack_times(struct unpacker *columns, const struct sample_history *history,
			 struct profile_sample *sample)
{
	sample->interval_ns = history->interval_ns + unpack_signed(&columns[COLUMN_INTERVAL]);
	sample->lateness_ns = unpack_u32(&columns[COLUMN_LATENESS]);
	sample->time = history->cpus[sample->cpu].deadline + sample->lateness_ns;
	sample->time += unpack_number(&columns[COLUMN_PERIODS]) * sample->interval_ns;
	sample->time += unpack_number(&columns[COLUMN_DRIFT]);
	sample->cpu_time_ns = history->threads[sample->thread].cpu_time_ns +
			      unpack_signed(&columns[COLUMN_CPU_TIME]);
	unpack_require(columns, sample->interval_ns - 1 < DTP_MAX_INTERVAL_NS,
		       "an interval is out of range");
	unpack_require(columns, history->weight + sample->interval_ns <= INT64_MAX,
		       "the samples add up to too much time");
	unpack_require(columns, sample->time < MAX_RECORDED_TIME, "a time is out of range");
	unpack_require(columns, sample->time >= history->time, "time goes backwards");
}

static void pack_pc(struct packer *column, struct thread_history *thread, uint64_t pc,
		    uint64_t leaf)
{
	if (!pc) {
		pack_number(column, PC_NONE);
	} else if (pc - leaf == thread->bias) {
		pack_number(column, PC_SAME_BIAS);
	} else {
		thread->bias = pc - leaf;
		pack_number(column, PC_NEW_BIAS);
		pack_signed(column, thread->bias);
	}
}

static uint64_t unpack_pc(struct unpacker *column, struct thread_history *thread, uint64_t leaf)
{
	enum pc_form form = unpack_below(column, PC_FORM_COUNT, "an address has an unknown form");

	if (form == PC_NEW_BIAS)
		thread->bias = unpack_signed(column);
	return form == PC_NONE ? 0 : leaf + thread->bias;
}

static void pack_sample(struct packer *columns, struct sample_history *history,
			const struct profile *profile, struct profile_sample sample)
{
	/* One stray sample must not make the reader refuse the whole file. */
	sample.time = MAX(sample.time, history->time);
	sample.interval_ns = sample.interval_ns ?: profile->header.interval_ns;
	make_room(history, &sample);
	pack_bases(&columns[COLUMN_BASES], history, &sample);
	pack_number(&columns[COLUMN_CPU], sample.cpu);
	pack_number(&columns[COLUMN_THREAD], sample.thread);
	pack_number(&columns[COLUMN_STACK],
		    sample.stack == history->unseen_stack ? 0 : (uint64_t)sample.stack + 1);
	pack_number(&columns[COLUMN_CONTEXT], sample.context);
	pack_times(columns, history, &sample);
	pack_pc(&columns[COLUMN_PC], &history->threads[sample.thread], sample.user_pc,
		user_leaf(profile, &sample));
	remember(history, &sample);
}

static bool unpack_positions(struct unpacker *columns, const struct sample_history *history,
			     const struct profile *profile, struct profile_sample *sample)
{
	uint32_t stack = unpack_u32(&columns[COLUMN_STACK]);

	sample->stack = stack ? stack - 1 : history->unseen_stack;
	sample->cpu =
		unpack_below(&columns[COLUMN_CPU], MAX_RECORDED_CPUS, "a CPU is out of range");
	sample->thread = unpack_below(&columns[COLUMN_THREAD], profile->thread_count,
				      "a sample's thread is missing");
	sample->context = unpack_below(&columns[COLUMN_CONTEXT], DTP_CONTEXT_IDLE + 1,
				       "a sample's context is unknown");
	return unpack_require(columns, sample->stack < profile->stack_count,
			      "a sample's stack is missing");
}

static void unpack_sample(struct unpacker *columns, struct sample_history *history,
			  struct profile *profile)
{
	struct profile_sample sample = { 0 };

	if (!unpack_positions(columns, history, profile, &sample))
		return;
	make_room(history, &sample);
	if (columns[COLUMN_BASES].left)
		unpack_bases(&columns[COLUMN_BASES], history, &sample);
	unpack_times(columns, history, &sample);
	sample.user_pc = unpack_pc(&columns[COLUMN_PC], &history->threads[sample.thread],
				   user_leaf(profile, &sample));
	remember(history, &sample);
	profile_add_sample(profile, &sample);
}

void samples_pack(struct packer *out, struct sample_history *history, const struct profile *profile,
		  const struct profile_sample *samples, size_t count)
{
	struct packer columns[COLUMN_COUNT] = { 0 };

	history->batch++;
	pack_number(&columns[COLUMN_BASES], history->interval_ns);
	pack_number(&columns[COLUMN_BASES], history->unseen_stack);
	for (size_t i = 0; i < count; i++)
		pack_sample(columns, history, profile, samples[i]);
	pack_number(out, count);
	for (size_t i = 0; i < COLUMN_COUNT; i++) {
		pack_part(out, &columns[i]);
		packer_deinit(&columns[i]);
	}
}

void samples_unpack(struct unpacker *from, struct sample_history *history, struct profile *profile)
{
	size_t count = unpack_below(from, MAX_BATCH_SAMPLES + 1, "a record has too many samples");
	struct unpacker columns[COLUMN_COUNT] = { 0 };

	for (size_t i = 0; i < COLUMN_BASES; i++)
		columns[i] = unpack_span(from);
	history->batch++;
	if (from->left) {
		columns[COLUMN_BASES] = unpack_span(from);
		history->interval_ns = unpack_number(&columns[COLUMN_BASES]);
		history->unseen_stack = unpack_u32(&columns[COLUMN_BASES]);
	}
	for (size_t i = 0; i < count && unpack_ok(from); i++)
		unpack_sample(columns, history, profile);
}
