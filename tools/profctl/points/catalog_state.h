/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The inside of a catalog, shared by catalog.c and catalog_match.c. */
#ifndef PROFCTL_POINTS_CATALOG_STATE_H
#define PROFCTL_POINTS_CATALOG_STATE_H

#include "base/arena.h"
#include "points/catalog.h"
#include "points/process_files.h"

struct subject {
	struct process_files files;
	bool is_target, is_scanned, is_hooked;
	struct interest **interests; /* those that can match in it */
	size_t interest_count;
};

struct listing {
	struct user_probe probe;
	struct interest **interests;
	size_t interest_count;
};

struct queued_site {
	struct site site; /* but for its needs */
	const struct listing *listing;
};

struct site_queue {
	struct queued_site *items;
	size_t count, taken;
};

struct catalog {
	struct arena arena;
	struct catalog_hooks hooks;
	struct subject **subjects;
	size_t subject_count;
	/*
	 * Static sites go in first. The kernel refuses none of them, and of two handlers at one
	 * address it runs the later first: a function's entry then precedes a probe inside it.
	 */
	struct site_queue statics, functions;
};

/* Finds the interest's probes in one file, and queues the sites of those that are new. */
must_check struct error *catalog_match(struct catalog *catalog, struct subject *subject,
				       struct process_file *file, struct interest *interest);

#endif
