/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What files and processes share: the user's ear, the descriptors and the clocks. */
#ifndef PROFCTL_TARGET_HOST_H
#define PROFCTL_TARGET_HOST_H

#include <stdint.h>

#include "binary/debuginfod.h"

struct host {
	struct notifier reporter;
	int64_t spare_fds; /* how many more descriptors may stay open */
	uint64_t round; /* counts the source's readings */
	uint64_t generated_keys; /* made so far; a later map may give others */
	int64_t boot_offset, wall_offset; /* from the clock of events to those two, in ns */
};

/* report may be NULL. */
void host_init(struct host *host, void (*report)(void *context, const char *message),
	       void *context);
void host_report(const struct host *host, const char *message);

/* now is on the clock of events, which a time namespace sets apart from all of ours. */
void host_begin_round(struct host *host, uint64_t now);

#endif
