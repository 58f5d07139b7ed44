/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The module's rings, mapped into this process. */
#ifndef PROFCTL_SOURCE_DEVICE_RINGS_H
#define PROFCTL_SOURCE_DEVICE_RINGS_H

#include "base/error.h"
#include "source/device/ring.h"

struct rings {
	struct ring *per_cpu;
	uint32_t count;
	int fd;
	struct dtp_setup layout;
	void *heads, *tails;
};

/* rings_deinit() is safe after a failure, and on a struct that is all zero. */
must_check struct error *rings_init(struct rings *rings, int fd, const struct dtp_setup *layout,
				    uint32_t cpu_count);
void rings_deinit(struct rings *rings);

/* A CPU has a ring only once it has been online, so each is mapped when it has a record. */
must_check struct error *rings_map_new(struct rings *rings);

#endif
