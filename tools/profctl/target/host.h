/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What files and processes share: the user's ear, the descriptors and the clocks. */
#ifndef PROFCTL_TARGET_HOST_H
#define PROFCTL_TARGET_HOST_H

#include <stdint.h>

#include "base/notice.h"
#include "target/clocks.h"

struct host {
	struct notifier notifier;
	struct clocks clocks;
	int64_t spare_fds; /* how many more descriptors may stay open */
	uint64_t round; /* counts the source's readings */
	uint64_t now; /* when that round began */
	uint64_t memory_space; /* whose memory is open, or 0; see memory.c */
	int memory_fd;
	uint64_t last_serial; /* of a file or a process */
	int64_t boot_offset, wall_offset; /* from the clock of events to those two, in ns */
};

void host_init(struct host *host, struct notifier notifier);

/* now is on the clock of events, which a time namespace sets apart from all of ours. */
void host_begin_round(struct host *host, uint64_t now);

void host_close_memory(struct host *host);

#endif
