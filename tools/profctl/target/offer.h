/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* How a mapped file is come by: from the source's hand, or else by a path that is checked. */
#ifndef PROFCTL_TARGET_OFFER_H
#define PROFCTL_TARGET_OFFER_H

#include <limits.h>

#include "target/process.h"

struct file_offer {
	int fd; /* for the taker to close; -1 if the source could not open it */
	uint64_t stat_device, stat_inode;
	char path[PATH_MAX]; /* as in /proc/PID/maps; empty if unknown */
};

/* Answers for the mappings of one layout, by their index. */
struct file_source {
	void (*offer)(void *context, uint32_t mapping, struct file_offer *offer);
	void *context;
};

/*
 * Cuts " (deleted)" off the path. Returns a descriptor of that very file, or -1. Sets *contents to
 * what offer_is_unchanged() is to compare it with.
 */
int offer_take(struct file_offer *offer, const struct dtp_mapping *mapping,
	       const struct process *process, struct dtp_file_identity *contents);

/* Whether the file still has the contents that were mapped, as far as stat() can tell. */
bool offer_is_unchanged(int fd, const struct dtp_file_identity *identity);

#endif
