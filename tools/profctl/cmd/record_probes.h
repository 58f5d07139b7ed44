/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The probes in user programs that record --probe names. A zeroed struct has none. */
#ifndef PROFCTL_CMD_RECORD_PROBES_H
#define PROFCTL_CMD_RECORD_PROBES_H

#include "cmd/options.h"
#include "source/recording/write.h"

struct catalog;

struct record_probes {
	struct record_subscription *subscriptions;
	size_t count;
	bool needs_names;
};

/* Any error is one of usage. */
must_check struct error *record_probes_check(const struct flags *flags);

/*
 * Lists the probes in the recording, now and as they are loaded. The target is 0 if there is none.
 */
must_check struct error *record_probes_subscribe(struct record_probes *probes,
						 const struct flags *flags, struct catalog *catalog,
						 struct recording_writer *writer, uint32_t target);

/* After the catalog has gone. */
void record_probes_deinit(struct record_probes *probes);

struct probe_request record_probes_request(const struct record_probes *probes);

#endif
