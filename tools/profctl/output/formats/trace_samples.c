// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Samples as a chart: a frame lasts for as long as one sample after another has it. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "output/formats/trace_events.h"
#include "output/frames.h"

/* Added to a tid or a CPU, for tracks that no thread can have. */
#define SAMPLE_TRACKS 1000000000
#define CPU_TRACKS 2000000000

struct turn {
	uint64_t track;
	uint32_t pid;
	const struct profile_sample *sample;
};

struct chart {
	struct trace *trace;
	struct frames frames;
	struct frame *opens; /* the outermost first */
	size_t open_count, open_capacity;
};

static int compare_turns(const void *first, const void *second)
{
	const struct turn *a = first, *b = second;

	if (a->pid != b->pid)
		return a->pid < b->pid ? -1 : 1;
	if (a->track != b->track)
		return a->track < b->track ? -1 : 1;
	return (a->sample > b->sample) - (a->sample < b->sample);
}

/* Tid 0 is the idle loop or a foreign task, and runs on many CPUs at once. */
static struct turn *sort_samples(const struct profile *profile)
{
	struct turn *turns = xcalloc(profile->sample_count + 1, sizeof(*turns));
	uint64_t base = profile->probe_count ? SAMPLE_TRACKS : 0;

	for (size_t i = 0; i < profile->sample_count; i++) {
		const struct profile_sample *sample = &profile->samples[i];
		const struct profile_thread *thread = &profile->threads[sample->thread];
		uint64_t track =
			thread->tid ? base + thread->tid : CPU_TRACKS + (uint64_t)sample->cpu;

		turns[i] = (struct turn){ track, thread->pid, sample };
	}
	qsort(turns, profile->sample_count, sizeof(*turns), compare_turns);
	return turns;
}

static void begin_track(struct trace *trace, const struct turn *last)
{
	const struct profile_thread *thread = &trace->profile->threads[last->sample->thread];
	char buffer[TASK_NAME_SIZE], *name;

	if (thread->tid)
		name = xasprintf("%s%s", frames_task_name(thread, buffer),
				 trace->profile->probe_count ? " (samples)" : "");
	else if (last->sample->cpu == UNKNOWN_CPU)
		name = xstrdup("[unknown]");
	else
		name = xasprintf("CPU %u", last->sample->cpu);
	trace_begin_track(trace, last->pid, last->track, name);
	free(name);
}

static void put_frame(struct trace *trace, enum trace_phase phase, uint64_t time,
		      const struct frame *frame)
{
	trace_open(trace, phase, time, frame->kind == CODE_KERNEL ? "kernel" : "user", frame->name);
	trace_close(trace);
}

static void close_frames(struct chart *chart, size_t kept, uint64_t time)
{
	while (chart->open_count > kept)
		put_frame(chart->trace, PHASE_END, time, &chart->opens[--chart->open_count]);
}

static void draw_stack(struct chart *chart, uint32_t stack, uint64_t time)
{
	size_t depth = frames_list(&chart->frames, stack);

	for (size_t level = 0; level < depth; level++) {
		struct frame frame =
			frames_get(&chart->frames, chart->frames.list[depth - 1 - level]);

		if (level < chart->open_count && chart->opens[level].module == frame.module &&
		    !strcmp(chart->opens[level].name, frame.name))
			continue;
		close_frames(chart, level, time);
		put_frame(chart->trace, PHASE_BEGIN, time, &frame);
		PROFILE_APPEND(chart, open, frame);
	}
	close_frames(chart, depth, time);
}

/*
 * Samples come at random times, and each stands for one interval. So one that comes over half an
 * interval early waits its turn, which keeps the widths true. If it is as late, the thread stopped.
 */
static void draw_track(struct chart *chart, const struct turn *turns, size_t count)
{
	uint64_t end = 0;

	begin_track(chart->trace, &turns[count - 1]);
	for (size_t i = 0; i < count && !ferror(chart->trace->out); i++) {
		const struct profile_sample *sample = turns[i].sample;
		uint64_t start = sample->time + sample->interval_ns / 2 < end ? end : sample->time;

		end = start + sample->interval_ns;
		draw_stack(chart, sample->stack, start);
		if (i + 1 == count || turns[i + 1].sample->time > end + sample->interval_ns / 2)
			close_frames(chart, 0, end);
	}
}

void trace_draw_samples(struct trace *trace)
{
	struct turn *turns = sort_samples(trace->profile);
	size_t count = trace->profile->sample_count;
	struct chart chart = { .trace = trace };

	frames_init(&chart.frames, trace->profile);
	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count && turns[end].pid == turns[first].pid &&
		       turns[end].track == turns[first].track)
			end++;
		draw_track(&chart, turns + first, end - first);
	}
	frames_deinit(&chart.frames);
	free(chart.opens);
	free(turns);
}
