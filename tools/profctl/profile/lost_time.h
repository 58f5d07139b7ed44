/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Losses keep their weight. The periods that they count become samples whose one frame is [lost],
 * spread over the time in which they were lost.
 */
#ifndef PROFCTL_PROFILE_LOST_TIME_H
#define PROFCTL_PROFILE_LOST_TIME_H

#include "base/memory.h"
#include "source/recording/read.h"

/* Periods that were lost at some times after from, and up to to. */
struct lost_span {
	uint64_t from, to, periods;
	uint32_t thread, cpu;
};

struct lost_sample {
	uint64_t time, periods;
	uint32_t thread, cpu;
	uint64_t weight_ns;
};

struct lost_time {
	const struct run *run;
	struct store *store;
	struct cpu_state *cpus;
	struct thread owner; /* of the periods that no sample tells about */
	bool has_seen_target, has_seen_others, is_threaded;
	bool is_stopped; /* the losses from here on are those after the last samples */
	uint64_t periods, most_samples;
	ARRAY(struct lost_span, span);
};

void lost_time_init(struct lost_time *lost, const struct run *run, struct store *store);

/* Takes each of a run's events, as a sink does. */
bool lost_time_take(void *lost, const struct event *event);

/* Frees all but the samples, which are in time order, and the caller's to free. */
struct lost_sample *lost_time_finish(struct lost_time *lost, size_t *count);

/* All of that, for each file of a recording: losses are told by one machine's CPUs. */
struct lost_sample *lost_time_of_recording(struct recording *recording, size_t *count);

#endif
