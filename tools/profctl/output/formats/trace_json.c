// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "output/formats/writers.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/text.h"
#include "base/units.h"
#include "output/frames.h"
#include "profile/calls.h"
#include "profile/profile.h"

/* The events of a Trace Event file, as its two charts write them. */

enum trace_phase {
	PHASE_BEGIN = 'B',
	PHASE_END = 'E',
	PHASE_INSTANT = 'i',
};

struct trace {
	FILE *out;
	const struct profile *profile;
	bool has_events, has_arguments;
	/* The track in hand, and its last begin or end. */
	uint32_t pid;
	uint64_t tid, time;
	enum trace_phase phase;
};

#define MAX_EXACT_NUMBER (INT64_C(1) << 53) /* viewers read numbers as doubles */

/* All texts are any bytes. */
static void trace_print_text(FILE *out, const char *text)
{
	fputc('"', out);
	text_print_json(out, text, strlen(text));
	fputc('"', out);
}

static void open_event(struct trace *trace, char phase, const char *name)
{
	fprintf(trace->out, "%s\n{\"ph\":\"%c\",\"name\":", trace->has_events ? "," : "", phase);
	trace_print_text(trace->out, name);
	trace->has_events = true;
}

static void print_track(const struct trace *trace)
{
	fprintf(trace->out, ",\"pid\":%" PRIu32 ",\"tid\":%" PRIu64, trace->pid, trace->tid);
}

static void print_time(const struct trace *trace, uint64_t time)
{
	time -= trace->profile->header.start_time;
	fprintf(trace->out, ",\"ts\":%" PRIu64 ".%03" PRIu64, time / NS_PER_US, time % NS_PER_US);
}

/* A filter can leave a call that reaches past either end. */
static uint64_t clip(const struct profile *profile, uint64_t time)
{
	return MAX(MIN(time, profile->end_time), profile->header.start_time);
}

/* Viewers sort by time, and guess the order of a begin and an end that share one. */
static uint64_t keep_order(struct trace *trace, enum trace_phase phase, uint64_t time)
{
	trace->time = MAX(time, trace->time + (phase != trace->phase));
	trace->phase = phase;
	return trace->time;
}

/* An event is opened, given any arguments, and closed. */
static void trace_open(struct trace *trace, enum trace_phase phase, uint64_t time,
		       const char *category, const char *name)
{
	time = clip(trace->profile, time);
	open_event(trace, (char)phase, name);
	fprintf(trace->out, ",\"cat\":\"%s\"", category);
	print_track(trace);
	print_time(trace, phase == PHASE_INSTANT ? time : keep_order(trace, phase, time));
	if (phase == PHASE_INSTANT)
		fputs(",\"s\":\"t\"", trace->out);
}

static void trace_open_global(struct trace *trace, uint64_t time, const char *name)
{
	open_event(trace, PHASE_INSTANT, name);
	fputs(",\"cat\":\"loss\",\"pid\":0,\"tid\":0,\"s\":\"g\"", trace->out);
	print_time(trace, clip(trace->profile, time));
}

static void print_key(struct trace *trace, const char *key)
{
	fprintf(trace->out, "%s\"%s\":", trace->has_arguments ? "," : ",\"args\":{", key);
	trace->has_arguments = true;
}

static void trace_add_text(struct trace *trace, const char *key, const char *text)
{
	print_key(trace, key);
	trace_print_text(trace->out, text);
}

static void trace_add_number(struct trace *trace, const char *key, uint64_t number)
{
	int64_t value = number;

	print_key(trace, key);
	if (value >= -MAX_EXACT_NUMBER && value <= MAX_EXACT_NUMBER)
		fprintf(trace->out, "%" PRId64, value);
	else
		fprintf(trace->out, "\"0x%" PRIx64 "\"", number);
}

static void trace_close(struct trace *trace)
{
	fputs(trace->has_arguments ? "}}" : "}", trace->out);
	trace->has_arguments = false;
}

static void print_name(struct trace *trace, const char *kind, const char *name)
{
	open_event(trace, 'M', kind);
	print_track(trace);
	trace_add_text(trace, "name", name);
	trace_close(trace);
}

static void trace_name_process(struct trace *trace, uint32_t pid, const char *name)
{
	trace->tid = trace->pid = pid;
	print_name(trace, "process_name", name);
}

/* The events that follow are on this track, and their times must not go back. */
static void trace_begin_track(struct trace *trace, uint32_t pid, uint64_t tid, const char *name)
{
	trace->pid = pid;
	trace->tid = tid;
	trace->time = 0;
	trace->phase = PHASE_BEGIN;
	print_name(trace, "thread_name", name);
}

/* Samples as a chart: a frame lasts for as long as one sample after another has it. */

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

/* The chart of the samples. Where threads have hits too, it goes on tracks of its own. */
static void trace_draw_samples(struct trace *trace)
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

static void add_argument(struct trace *trace, const char *key, const struct profile_hit *hit,
			 size_t index)
{
	if (hit->unread & 1 << index)
		trace_add_text(trace, key, "unreadable");
	else
		trace_add_number(trace, key,
				 trace->profile->arguments[hit->first_argument + index]);
}

static void add_arguments(struct trace *trace, const struct profile_hit *hit)
{
	bool is_return = trace->profile->probes[hit->probe].role == ROLE_RETURN;
	char *call_site = hit_call_site(trace->profile, hit), key[sizeof("arg255")];

	if (call_site)
		trace_add_text(trace, "call_site", call_site);
	for (uint8_t i = 0; !call_site && i < hit->argument_count; i++) {
		snprintf(key, sizeof(key), "arg%u", i);
		add_argument(trace, is_return && i < 2 ? (i ? "offset" : "value") : key, hit, i);
	}
	free(call_site);
}

static char *name_marker(const struct profile_probe *probe, const char *function)
{
	bool is_return = probe->role == ROLE_RETURN || !strcmp(probe->function, EXIT_HOOK);

	if (probe->role == ROLE_STATIC)
		return xstrdup(probe->name);
	return xasprintf("%s:%s", function, is_return ? "return" : "entry");
}

static void draw_marker(struct trace *trace, const struct profile_hit *hit)
{
	const struct profile_probe *probe = &trace->profile->probes[hit->probe];
	char *function = hit_function(trace->profile, hit), *name = name_marker(probe, function);

	trace_open(trace, PHASE_INSTANT, hit->time, probe->role == ROLE_STATIC ? "static" : "call",
		   name);
	trace_add_text(trace, "module", hit_module(trace->profile, hit));
	if (probe->role == ROLE_STATIC) {
		trace_add_text(trace, "provider", probe->provider);
		trace_add_text(trace, "function", function);
	}
	add_arguments(trace, hit);
	trace_close(trace);
	free(name);
	free(function);
}

static void open_edge(struct trace *trace, enum trace_phase phase, const struct profile_call *call)
{
	char *name = hit_function(trace->profile, &call->entry);

	trace_open(trace, phase, phase == PHASE_BEGIN ? call->entry.time : call->exit.time, "call",
		   name);
	free(name);
}

/* The arguments go on the end: speedscope would make those of a begin part of the name. */
static void end_call(struct trace *trace, const struct profile_call *call)
{
	open_edge(trace, PHASE_END, call);
	trace_add_text(trace, "module", hit_module(trace->profile, &call->entry));
	add_arguments(trace, &call->entry);
	if (call->shape != CALL_WHOLE)
		trace_add_text(trace, "missing", call->shape == CALL_NO_ENTRY ? "entry" : "return");
	else if (trace->profile->probes[call->exit.probe].role == ROLE_RETURN)
		add_arguments(trace, &call->exit);
	trace_close(trace);
}

static void draw_thread(struct trace *trace, const struct profile_call *calls, size_t count)
{
	const struct profile_thread *thread =
		&trace->profile->threads[calls[count - 1].exit.thread];
	size_t *open = xcalloc(count, sizeof(*open)), depth = 0;
	char name[TASK_NAME_SIZE];

	trace_begin_track(trace, calls->pid, calls->tid, frames_task_name(thread, name));
	for (size_t i = 0; i < count && !ferror(trace->out); i++) {
		while (depth && !call_is_inside(&calls[i], &calls[open[depth - 1]]))
			end_call(trace, &calls[open[--depth]]);
		if (calls[i].shape == CALL_MARKER) {
			draw_marker(trace, &calls[i].entry);
			continue;
		}
		open_edge(trace, PHASE_BEGIN, &calls[i]);
		trace_close(trace);
		open[depth++] = i;
	}
	while (depth)
		end_call(trace, &calls[open[--depth]]);
	free(open);
}

static void draw_calls(struct trace *trace)
{
	const struct profile_call *calls = trace->profile->calls;
	size_t count = trace->profile->call_count;

	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count && calls[end].pid == calls[first].pid &&
		       calls[end].tid == calls[first].tid)
			end++;
		draw_thread(trace, calls + first, end - first);
	}
}

static void draw_losses(struct trace *trace)
{
	const struct profile *profile = trace->profile;

	for (size_t i = 0; i < profile->hit_loss_count; i++) {
		const struct profile_hit_loss *loss = &profile->hit_losses[i];

		trace_open_global(trace, loss->time, "hits lost");
		trace_add_number(trace, "cpu", loss->cpu);
		trace_add_number(trace, "dropped", loss->dropped);
		trace_add_number(trace, "missed_returns", loss->missed_returns);
		trace_close(trace);
	}
}

static bool *mark_drawn_threads(const struct profile *profile)
{
	bool *marks = xcalloc(profile->thread_count + 1, sizeof(*marks));

	for (size_t i = 0; i < profile->sample_count; i++)
		marks[profile->samples[i].thread] = true;
	for (size_t i = 0; i < profile->call_count; i++)
		marks[profile->calls[i].exit.thread] = true;
	return marks;
}

/* A process has the latest name of its main thread, or failing that of any. */
static void name_processes(struct trace *trace)
{
	const struct profile *profile = trace->profile;
	bool *is_drawn = mark_drawn_threads(profile);
	char name[TASK_NAME_SIZE];
	struct table named;

	table_init(&named, 1);
	for (int any = 0; any < 2; any++) {
		for (size_t i = profile->thread_count; i--;) {
			const struct profile_thread *thread = &profile->threads[i];
			uint64_t pid = thread->pid;
			struct table_key key = table_key(&pid, 1);

			if (!is_drawn[i] || (!any && thread->tid != pid) ||
			    table_find(&named, &key))
				continue;
			table_add(&named, &key);
			trace_name_process(trace, pid,
					   pid ? frames_task_name(thread, name) : "[no process]");
		}
	}
	table_deinit(&named);
	free(is_drawn);
}

void trace_json_write(FILE *out, const struct profile *profile)
{
	struct trace trace = { .out = out, .profile = profile };

	fputs("{\"traceEvents\":[", out);
	name_processes(&trace);
	draw_calls(&trace);
	trace_draw_samples(&trace);
	draw_losses(&trace);
	fputs("\n],\"displayTimeUnit\":\"ns\",\"otherData\":{\"host\":", out);
	trace_print_text(out, profile->header.host);
	fputs(",\"target\":", out);
	trace_print_text(out, profile->header.target);
	fprintf(out, ",\"monotonic_start_ns\":\"%" PRIu64 "\"}}\n", profile->header.start_time);
}
