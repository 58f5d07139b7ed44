/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Opens files and folders, of one host or several, as one recording on one clock. */
#ifndef PROFCTL_SOURCE_RECORDING_JOIN_H
#define PROFCTL_SOURCE_RECORDING_JOIN_H

#include "base/notice.h"
#include "source/recording/read.h"

struct recording_request {
	const char *const *paths; /* they must outlast the recording */
	size_t path_count;
	struct time_range time;
	struct notifier notifier; /* hears of files that are damaged, or left out */
};

/*
 * As recording_init(). Rotated files that lie outside the time are not opened. The recording can
 * still reach past that time, which is in its from_ns and to_ns.
 */
must_check struct error *recording_join(struct recording *recording, struct store *store,
					const struct recording_request *request);

#endif
