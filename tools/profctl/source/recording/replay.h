/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Streams a recording's events from its file, a chunk at a time. */
#ifndef PROFCTL_SOURCE_RECORDING_REPLAY_H
#define PROFCTL_SOURCE_RECORDING_REPLAY_H

#include "providers/probe.h"
#include "source/recording/read.h"

/* Why an argument that the recording's version lacks is unsupported. */
extern const char argument_not_recorded[];

/* Gives every event in time order, until the sink ends the stream. It can be repeated. */
void recording_replay(struct recording *recording, const struct sink *sink);

/* As catalog_subscribe(), for the probes that were recorded. */
struct error *recording_subscribe(void *recording, struct subscription *subscription);

/*
 * The recording as a source. Each profile probe gets every sample, and the one DTP_UPROBE every
 * hit. Ticks fire in recorded time, and have only that and their CPU. Both must outlast it.
 */
struct event_source *recording_source_create(struct recording *recording,
					     const struct probe_request *requests,
					     size_t request_count);

#endif
