// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "profile/lost_time.h"

#include <stdlib.h>
#include <sys/param.h>

#include "source/recording/replay.h"

/* Past about this many periods, each sample stands for several. */
#define MOST_SAMPLES (1U << 17)

/* In a span, until it is known which thread that is. */
#define OWNER UINT32_MAX

struct cpu_state {
	uint64_t last_seen; /* the time of its last sample or loss */
	uint64_t missed, missed_time; /* periods that its next sample may explain */
};

void lost_time_init(struct lost_time *lost, const struct run *run, struct store *store)
{
	*lost = (struct lost_time){ .run = run,
				    .store = store,
				    .most_samples = MOST_SAMPLES,
				    .cpus = xcalloc(UNKNOWN_CPU + 1, sizeof(*lost->cpus)),
				    .owner = store->threads[UNKNOWN_THREAD] };
	lost->owner.host = run->host;
	lost->owner.pid = lost->owner.tid = run->target_pid;
}

static void add_span(struct lost_time *lost, struct lost_span span)
{
	span.from = MIN(MAX(span.from, lost->run->start_time), span.to);
	span.periods = MIN(span.periods, INT64_MAX / lost->run->interval_ns - lost->periods);
	lost->periods += span.periods;
	if (span.periods)
		ARRAY_APPEND(lost, span, span);
}

static void take_loss(struct lost_time *lost, const struct event *event)
{
	const struct loss *loss = &event->loss;
	struct cpu_state *cpu = &lost->cpus[event->cpu];
	struct lost_span span = {
		.from = loss->damaged ? loss->damaged_since : cpu->last_seen,
		.to = lost->is_stopped ? MAX(event->time, lost->run->end_time) : event->time,
		.periods = loss->dropped + loss->throttled + loss->damaged,
		.thread = OWNER,
		.cpu = event->cpu,
	};

	if (span.periods && !lost->run->has_foreign_misses && !lost->run->has_idle) {
		span.periods += loss->missed;
	} else if (loss->missed && !lost->is_stopped) {
		cpu->missed = loss->missed;
		cpu->missed_time = event->time;
	}
	add_span(lost, span);
	if (span.periods)
		cpu->last_seen = span.to;
	lost->is_stopped |= loss->periods;
}

/*
 * The module tells of a loss just before the CPU's next sample, and gives both one time. No task
 * switch can have come between that sample's deadline and its late firing.
 */
static void take_sample(struct lost_time *lost, const struct event *event)
{
	struct cpu_state *cpu = &lost->cpus[event->cpu];
	uint64_t missed = cpu->missed_time == event->time ? cpu->missed : 0;

	if (missed && lost->run->has_foreign_misses)
		missed = MIN(missed, event->lateness_ns / event->weight_ns);
	if (missed && event->context != DTP_CONTEXT_IDLE)
		add_span(lost,
			 (struct lost_span){ event->time - MIN(event->time, event->lateness_ns),
					     event->time, missed, event->thread, event->cpu });
	*cpu = (struct cpu_state){ .last_seen = event->time };
}

/* A target's children are followed too, so it is the owner only if none was seen. */
static void note_thread(struct lost_time *lost, const struct thread *thread)
{
	uint32_t pid = lost->run->target_pid;

	lost->has_seen_others |= !pid || thread->pid != pid;
	lost->is_threaded |= thread->tid != pid;
	if (!lost->has_seen_target || thread->tid == pid)
		lost->owner = *thread;
	lost->has_seen_target = true;
}

bool lost_time_take(void *context, const struct event *event)
{
	struct lost_time *lost = context;

	if (event->type == EVENT_LOSS)
		take_loss(lost, event);
	if (event->type == EVENT_SAMPLE)
		take_sample(lost, event);
	if (!event_is_loss(event))
		note_thread(lost, &lost->store->threads[event->thread]);
	return true;
}

static uint32_t add_owner(struct lost_time *lost)
{
	if (lost->has_seen_others)
		return UNKNOWN_THREAD;
	if (lost->is_threaded)
		lost->owner.tid = 0;
	return store_add_thread(lost->store, &lost->owner);
}

struct lost_samples {
	ARRAY(struct lost_sample, item);
};

/* Spreads the periods evenly. Those that fall after the end of the run were not asked for. */
static void spread(struct lost_samples *samples, const struct lost_span *span,
		   uint64_t periods_each, const struct run *run)
{
	unsigned __int128 length = span->to - span->from;

	for (uint64_t done = 0; done < span->periods; done += periods_each) {
		uint64_t periods = MIN(periods_each, span->periods - done);
		const struct lost_sample sample = { span->from + length * (done + 1) /
									 (span->periods + 1),
						    periods, span->thread, span->cpu,
						    periods * run->interval_ns };

		if (sample.time <= run->end_time)
			ARRAY_APPEND(samples, item, sample);
	}
}

static int compare_times(const void *first, const void *second)
{
	const struct lost_sample *a = first, *b = second;

	if (a->time != b->time)
		return a->time < b->time ? -1 : 1;
	return (int)a->cpu - (int)b->cpu;
}

struct lost_sample *lost_time_finish(struct lost_time *lost, size_t *count)
{
	struct lost_samples samples = {};
	uint32_t owner = add_owner(lost);

	for (size_t i = 0; i < lost->span_count; i++) {
		struct lost_span *span = &lost->spans[i];

		if (span->thread == OWNER)
			span->thread = owner;
		spread(&samples, span, howmany(lost->periods, lost->most_samples), lost->run);
	}
	if (samples.item_count)
		qsort(samples.items, samples.item_count, sizeof(*samples.items), compare_times);
	free(lost->spans);
	free(lost->cpus);
	*count = samples.item_count;
	return samples.items;
}

static struct lost_sample *find_in_file(struct recording *file, size_t file_count, size_t *count)
{
	struct lost_time lost;

	*count = 0;
	if (!file->loss_count)
		return NULL;
	lost_time_init(&lost, &file->run, file->store);
	lost.most_samples = howmany(lost.most_samples, file_count);
	recording_replay(file, &(struct sink){ .event = lost_time_take, .context = &lost });
	return lost_time_finish(&lost, count);
}

/* Time that was lost in no known thread was still lost on a known host. */
static void add_part(struct lost_samples *all, const struct recording_part *part, size_t part_count)
{
	struct recording *file = part->recording;
	struct thread nobody = file->store->threads[UNKNOWN_THREAD];
	size_t count;
	struct lost_sample *samples = find_in_file(file, part_count, &count);

	nobody.host = file->run.host;
	for (size_t i = 0; i < count; i++) {
		samples[i].time = MAX(samples[i].time, file->run.start_time) + part->shift;
		if (samples[i].thread == UNKNOWN_THREAD)
			samples[i].thread = store_add_thread(file->store, &nobody);
		ARRAY_APPEND(all, item, samples[i]);
	}
	free(samples);
}

struct lost_sample *lost_time_of_recording(struct recording *recording, size_t *count)
{
	struct lost_samples all = {};

	if (!recording->part_count)
		return find_in_file(recording, 1, count);
	for (size_t i = 0; i < recording->part_count; i++)
		add_part(&all, &recording->parts[i], recording->part_count);
	if (all.item_count)
		qsort(all.items, all.item_count, sizeof(*all.items), compare_times);
	*count = all.item_count;
	return all.items;
}
