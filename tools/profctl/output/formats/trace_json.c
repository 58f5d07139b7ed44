// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "output/formats/trace_json.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "output/formats/trace_events.h"
#include "output/frames.h"
#include "profile/calls.h"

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
