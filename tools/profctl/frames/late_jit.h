/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Names a recording's generated code from perf maps and jitdumps that have turned up since. */
#ifndef PROFCTL_FRAMES_LATE_JIT_H
#define PROFCTL_FRAMES_LATE_JIT_H

#include "base/notice.h"
#include "frames/store.h"
#include "target/jit/file.h"

struct late_jit_files {
	const char *const *offered; /* files and folders that the user named */
	size_t offered_count;
	bool searches_tmp; /* the recording was made here */
	struct jit_period run;
	int64_t wall_offset;
};

/* An offered file that cannot be used is an error. One in /tmp is only a notice. */
must_check struct error *late_jit_name_frames(struct store *store,
					      const struct late_jit_files *files,
					      const struct notifier *notifier);

#endif
