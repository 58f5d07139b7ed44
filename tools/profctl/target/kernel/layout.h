/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Keeps the images in step with the kernel, from its notices and from /proc. */
#ifndef PROFCTL_TARGET_KERNEL_LAYOUT_H
#define PROFCTL_TARGET_KERNEL_LAYOUT_H

#include "source/event.h"
#include "target/kernel/images.h"
#include "target/kernel/listing.h"

struct layout {
	const char *proc;
	bool readable; /* /proc gave names at the start, so it is worth reading again */
	struct core core;
	struct images images;
	struct listing listing; /* the last reading; it serves a whole burst of loading modules */
};

void layout_deinit(struct layout *layout);
must_check struct error *layout_load(struct layout *layout);
void layout_change(struct layout *layout, const struct module_change *change);

/* Reads /proc again, for the code that comes and goes without notice. */
void layout_refresh(struct layout *layout);

#endif
