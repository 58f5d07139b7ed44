/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Finds the runtimes that processes map, sets their walks, and has them add their frames to
 * samples.
 */
#ifndef PROFCTL_RUNTIMES_RUNTIMES_H
#define PROFCTL_RUNTIMES_RUNTIMES_H

#include "base/notice.h"
#include "runtimes/sample.h"
#include "target/layout.h"

struct runtimes;

struct walk_setter {
	/* Does DTP_IOC_SET_WALK, and returns 0 or an errno value. */
	int (*set)(void *context, struct dtp_set_walk *request);
	void *context;
};

/* Destroy it after the layouts have ended. */
struct runtimes *runtimes_create(struct store *store, struct layouts *layouts,
				 struct walk_setter setter);
void runtimes_destroy(struct runtimes *runtimes); /* takes NULL */

/* For each layout as soon as it has been added, while its new files are still open. */
void runtimes_examine(struct runtimes *runtimes, struct layout *layout);

struct script_stack {
	const struct script_frame *frames; /* in order of their hosts */
	size_t depth;
	enum stack_end end;
};

/*
 * For a layout that has a runtime: does what unwind() does, with the runtimes' help, and returns
 * the program's own frames. They last until the next call.
 */
struct script_stack runtimes_unwind(struct runtimes *runtimes, struct layout *layout,
				    const struct thread_state *thread,
				    const struct dtp_walked *const walks[LAYOUT_RUNTIMES],
				    struct unwound_stack *native);

#endif
