/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Opens a recording: checks all of it, and adds what it defines to a store. Its samples and hits
 * stay in the file, from which replay.h streams them.
 */
#ifndef PROFCTL_SOURCE_RECORDING_READ_H
#define PROFCTL_SOURCE_RECORDING_READ_H

#include "base/arena.h"
#include "providers/pattern.h"
#include "source/recording/chunks.h"
#include "source/source.h"

/* The file that record writes and report reads, when neither is given one. */
#define DEFAULT_RECORDING_NAME "profctl.rec"

/* The store's id for each number in the file. */
struct numbering {
	ARRAY(uint32_t, id);
};

struct recorded_loss {
	uint64_t turn; /* it comes before the samples and hits of this time */
	size_t position; /* in the file */
	struct event event;
};

/* One of the files that join.h has made a recording of. */
struct recording_part {
	struct recording *recording;
	uint64_t shift; /* from its clock to the whole's; the sum wraps */
	uint32_t *probes; /* where the whole has each of its probes */
};

struct recording {
	const char *path; /* the caller's */
	struct store *store;
	struct run run; /* every sample and hit lies between its start and its end */
	ARRAY(struct user_probe, probe);
	uint64_t sample_count, hit_count;
	bool hits_have_task_details; /* since version 1.2 */
	char *warning; /* if it is damaged, was cut short or is still being written; or NULL */
	bool has_changed; /* a replay found the file overwritten, and stopped */

	/* These come from join.h. A recording that has parts has no file of its own. */
	uint64_t from_ns, to_ns; /* the time that was asked for, as in struct selection */
	ARRAY(struct recording_part, part); /* by their starts */
	size_t host_count;
	uint64_t uncovered_ns; /* between the parts */
	bool has_mixed_rates; /* the run then has the longest interval */

	struct chunk_reader file;
	size_t counts[LIST_COUNT];
	struct numbering numberings[LIST_PROBES];
	struct recorded_loss *losses; /* by turn */
	size_t loss_count, loss_capacity;
	struct arena texts;
};

/* "-" is the standard input. Call recording_deinit() either way; a zeroed one is safe too. */
must_check struct error *recording_init(struct recording *recording, struct store *store,
					const char *path);
void recording_deinit(struct recording *recording);

static inline uint64_t recorded_periods(const struct run *run, uint64_t weight_ns)
{
	return run->is_wall ? weight_ns / run->interval_ns ?: 1 : 1;
}

/* After the last replay: the error if any was cut short. */
must_check struct error *recording_check(const struct recording *recording);

#endif
