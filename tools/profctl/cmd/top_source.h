/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Samples for profctl top, a window at a time. */
#ifndef PROFCTL_CMD_TOP_SOURCE_H
#define PROFCTL_CMD_TOP_SOURCE_H

#include "base/notice.h"
#include "cmd/top_window.h"
#include "source/device/live.h"
#include "source/device/local_facts.h"

struct top_wishes {
	struct probe_request request;
	uint64_t ring_bytes;
	const char *target;
	struct notifier notifier;
};

struct top_source {
	const struct top_wishes *wishes;
	struct local_facts *facts;
	struct live *live;
	struct top_window window;
};

/* Starts sampling. The wishes must outlast it. Call top_source_deinit() either way. */
must_check struct error *top_source_init(struct top_source *source,
					 const struct top_wishes *wishes);
void top_source_deinit(struct top_source *source);

/* Takes samples until the descriptor is readable. */
must_check struct error *top_source_pump(struct top_source *source, int fd);

/* Gives the caller the window that ends now, even with an error, and starts the next. */
must_check struct error *top_source_turn(struct top_source *source, struct profile **profile);

#endif
