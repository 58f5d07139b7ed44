/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * A recording's hits, held in memory and paired into calls, which nest whichever hits are missing.
 */
#ifndef PROFCTL_PROFILE_TIMELINE_H
#define PROFCTL_PROFILE_TIMELINE_H

#include "base/memory.h"
#include "profile/selection.h"
#include "providers/pattern.h"

struct timeline_hit {
	uint64_t time;
	size_t first_argument; /* in the timeline's arguments; a return's are value and offset */
	uint32_t thread, probe;
	uint32_t callee, call_site; /* frames, for the hooks of -finstrument-functions; or 0 */
	uint16_t cpu;
	uint16_t unread; /* a bit for each argument that has no value */
	uint8_t argument_count;
};

enum call_shape {
	CALL_WHOLE,
	CALL_NO_ENTRY, /* it began before the recording */
	CALL_NO_RETURN, /* it was over by the time given, or the recording was */
	CALL_MARKER, /* one hit that is no end of a call */
};

/* An end that was not seen is a copy of the other, but for its time. */
struct timeline_call {
	struct timeline_hit entry, exit;
	int64_t opened, closed; /* these nest exactly, even where times are equal */
	uint32_t pid, tid;
	enum call_shape shape;
};

/* Set the first three, and zero the rest. */
struct timeline {
	const struct store *store;
	const struct user_probe *probes;
	size_t probe_count;
	ARRAY(struct timeline_hit, hit); /* in time order */
	ARRAY(uint64_t, argument);
	ARRAY(struct event, gap); /* the losses of hits */
	ARRAY(struct timeline_call, call); /* by pid, then tid, then each before those inside it */
};

void timeline_deinit(struct timeline *timeline);

/* Takes each of a run's events, as a sink does. After the last, the calls can be paired. */
bool timeline_take(void *timeline, const struct event *event);
void timeline_pair_calls(struct timeline *timeline, const struct run *run);

void timeline_select(struct timeline *timeline, const struct selector *selector);

/* Keeps the calls of a function, as it is shown, and all that happened during them. */
void timeline_keep_function(struct timeline *timeline, const char *module, const char *name);

/* For a call that comes later in the timeline's order. */
static inline bool call_is_inside(const struct timeline_call *call,
				  const struct timeline_call *outer)
{
	return call->pid == outer->pid && call->tid == outer->tid && call->opened < outer->closed;
}

/* Where a hit is, as it is shown; for a hook, that is the callee. The caller frees the first. */
char *hit_function(const struct timeline *timeline, const struct timeline_hit *hit);
const char *hit_module(const struct timeline *timeline, const struct timeline_hit *hit);

/* As in "main+0x24", for the caller to free; NULL if the hit has none. */
char *hit_call_site(const struct timeline *timeline, const struct timeline_hit *hit);

#endif
