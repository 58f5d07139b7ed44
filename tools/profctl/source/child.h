/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* A command that is forked now, so that its pid is known, and executed later. */
#ifndef PROFCTL_SOURCE_CHILD_H
#define PROFCTL_SOURCE_CHILD_H

#include <stdbool.h>
#include <sys/types.h>

#include "base/error.h"

/* What becomes of a released child when this process dies. One that is held always ends. */
enum child_fate {
	CHILD_DIES_WITH_US,
	CHILD_OUTLIVES_US,
};

/* A zeroed one is no child. */
struct child {
	pid_t pid; /* 0 once it is reaped */
	char *path;
	int gate; /* a socket: one byte out lets it go, and an errno comes back if exec fails */
	bool is_traced; /* it is past the gate, and stopped by ptrace */
};

/* Looks argv[0] up in PATH. */
must_check struct error *child_init(struct child *child, char *const *argv, enum child_fate fate);

/* The same for a helper, which dies with us, and has these as its standard input and output. */
must_check struct error *child_init_redirected(struct child *child, char *const *argv, int in,
					       int out);

/* Kills the child if it is still there. */
void child_deinit(struct child *child);

must_check struct error *child_release(struct child *child);

/*
 * Runs a held child just far enough that its probes can be found: under ptrace, until its libraries
 * are mapped and before their constructors run. child_release() then lets it go.
 */
must_check struct error *child_load(struct child *child);

/* Waits for it to end, and returns its wait status. */
int child_reap(struct child *child);

#endif
