/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The device as a source of events. Its errors name the cause and the next step. */
#ifndef PROFCTL_SOURCE_DEVICE_LIVE_H
#define PROFCTL_SOURCE_DEVICE_LIVE_H

#include "base/error.h"
#include "providers/probe.h"
#include "source/event.h"

struct catalog;
struct live;
struct user_names;

struct live_options {
	uint64_t ring_bytes; /* per CPU; 0 picks a size that suits the probes */
	bool ring_may_shrink; /* ring_bytes gives way to the machine's limits */
	uint64_t latency_ns; /* how long an event may wait in its ring; 0 for the default */
	struct user_names *user_names; /* may be NULL if no probe has user_names */
	struct catalog *catalog; /* has the sites of the one DTP_UPROBE; NULL if there is none */
};

/* Opens the device and adds the probes, stopped. */
must_check struct error *live_create(struct live **live, const struct live_options *options,
				     const struct probe_request *probes, size_t probe_count);
void live_destroy(struct live *live);

/* What each CPU was given. */
uint64_t live_ring_bytes(const struct live *live);

/* The present, on the clock that events carry. */
uint64_t live_now(struct live *live);

must_check struct error *live_start(struct live *live);

/*
 * Feeds the sink until it ends the stream, or until interrupt_fd (-1 for none) is readable.
 * Sets *ended in the first case. May be called again after the second.
 */
must_check struct error *live_pump(struct live *live, const struct sink *sink, int interrupt_fd,
				   bool *ended);

/*
 * Stops the probes, feeds the sink what is left unless it has ended the stream, and then gives
 * it every loss that it has not yet been told of.
 */
must_check struct error *live_finish(struct live *live, const struct sink *sink);

#endif
