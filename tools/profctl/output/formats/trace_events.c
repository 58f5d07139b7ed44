// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "output/formats/trace_events.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "base/text.h"
#include "base/units.h"

#define MAX_EXACT_NUMBER (INT64_C(1) << 53) /* viewers read numbers as doubles */

void trace_print_text(FILE *out, const char *text)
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

static void print_name(struct trace *trace, const char *kind, const char *name)
{
	open_event(trace, 'M', kind);
	print_track(trace);
	trace_add_text(trace, "name", name);
	trace_close(trace);
}

void trace_name_process(struct trace *trace, uint32_t pid, const char *name)
{
	trace->tid = trace->pid = pid;
	print_name(trace, "process_name", name);
}

void trace_begin_track(struct trace *trace, uint32_t pid, uint64_t tid, const char *name)
{
	trace->pid = pid;
	trace->tid = tid;
	trace->time = 0;
	trace->phase = PHASE_BEGIN;
	print_name(trace, "thread_name", name);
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

void trace_open(struct trace *trace, enum trace_phase phase, uint64_t time, const char *category,
		const char *name)
{
	time = clip(trace->profile, time);
	open_event(trace, (char)phase, name);
	fprintf(trace->out, ",\"cat\":\"%s\"", category);
	print_track(trace);
	print_time(trace, phase == PHASE_INSTANT ? time : keep_order(trace, phase, time));
	if (phase == PHASE_INSTANT)
		fputs(",\"s\":\"t\"", trace->out);
}

void trace_open_global(struct trace *trace, uint64_t time, const char *name)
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

void trace_add_text(struct trace *trace, const char *key, const char *text)
{
	print_key(trace, key);
	trace_print_text(trace->out, text);
}

void trace_add_number(struct trace *trace, const char *key, uint64_t number)
{
	int64_t value = number;

	print_key(trace, key);
	if (value >= -MAX_EXACT_NUMBER && value <= MAX_EXACT_NUMBER)
		fprintf(trace->out, "%" PRId64, value);
	else
		fprintf(trace->out, "\"0x%" PRIx64 "\"", number);
}

void trace_close(struct trace *trace)
{
	fputs(trace->has_arguments ? "}}" : "}", trace->out);
	trace->has_arguments = false;
}
