/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The processes of -c and -p. A zeroed struct has none. */
#ifndef PROFCTL_SOURCE_TARGETS_H
#define PROFCTL_SOURCE_TARGETS_H

#include <stdbool.h>
#include <stddef.h>

#include <stdint.h>

#include "base/notice.h"
#include "source/child.h"

struct target {
	pid_t pid;
	int pidfd; /* -1 once its end has been seen */
	struct child child; /* for -c */
	int status; /* a child's wait status, once it is reaped */
};

struct targets {
	struct target *items;
	size_t count, capacity;
	struct catalog *catalog; /* NULL until it is asked for */
};

void targets_deinit(struct targets *targets);

/* The command is split as a shell would. It does not run until targets_release(). */
must_check struct error *targets_spawn(struct targets *targets, const char *command);

/* Likewise, but once released, a job runs on if this process dies. */
must_check struct error *targets_spawn_job(struct targets *targets, char *const *argv);

must_check struct error *targets_attach(struct targets *targets, const char *pid_text);
must_check struct error *targets_attach_pid(struct targets *targets, pid_t pid);

/* The probes of the targets so far. To look for them runs a command up to its constructors. */
struct catalog *targets_catalog(struct targets *targets);

must_check struct error *targets_release(struct targets *targets);

/* Tells the notifier how each target that has newly ended did so. Never waits. */
void targets_reap(struct targets *targets, const struct notifier *notifier);

/* The first target's pid, or 0. */
static inline uint32_t targets_first_pid(const struct targets *targets)
{
	return targets->count ? targets->items->pid : 0;
}

/* False if there were never any. */
bool targets_all_ended(const struct targets *targets);

bool targets_have_children(const struct targets *targets);
void targets_kill_children(struct targets *targets);

#endif
