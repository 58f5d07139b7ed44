/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The events of a Trace Event file, as its two charts write them. */
#ifndef PROFCTL_OUTPUT_FORMATS_TRACE_EVENTS_H
#define PROFCTL_OUTPUT_FORMATS_TRACE_EVENTS_H

#include <stdio.h>

#include "profile/profile.h"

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

/* All texts are any bytes. */
void trace_print_text(FILE *out, const char *text);

void trace_name_process(struct trace *trace, uint32_t pid, const char *name);

/* The events that follow are on this track, and their times must not go back. */
void trace_begin_track(struct trace *trace, uint32_t pid, uint64_t tid, const char *name);

/* An event is opened, given any arguments, and closed. */
void trace_open(struct trace *trace, enum trace_phase phase, uint64_t time, const char *category,
		const char *name);
void trace_open_global(struct trace *trace, uint64_t time, const char *name);
void trace_add_text(struct trace *trace, const char *key, const char *text);
void trace_add_number(struct trace *trace, const char *key, uint64_t number);
void trace_close(struct trace *trace);

/* The chart of the samples. Where threads have hits too, it goes on tracks of its own. */
void trace_draw_samples(struct trace *trace);

#endif
