/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The inside of a catalog, shared by catalog.c and catalog_match.c. */
#ifndef PROFCTL_PROVIDERS_CATALOG_STATE_H
#define PROFCTL_PROVIDERS_CATALOG_STATE_H

#include "base/arena.h"
#include "providers/catalog.h"
#include "providers/process_files.h"
#include "providers/watch.h"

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
	const struct process_file *file;
};

struct site_queue {
	struct queued_site *items;
	size_t count, taken;
};

struct catalog {
	struct binaries *binaries;
	struct arena arena;
	struct catalog_hooks hooks;
	struct subject **subjects;
	size_t subject_count;
	/*
	 * They go in in this order. Of two handlers at one address the kernel runs the later first,
	 * so a function's entry precedes its return, and both a static probe that follows.
	 */
	struct site_queue statics, exits, entries;
	struct site_queue guarded; /* taken from those: they wait for their semaphores */
	struct table watches, watched_functions; /* by file and address */
	struct listing roaming; /* the interests whose returns may show at any function's exit */
};

/* Finds the interest's probes in one file, and queues the sites of those that are new. */
must_check struct error *catalog_match(struct catalog *catalog, struct subject *subject,
				       struct process_file *file, struct interest *interest);

void catalog_queue(struct catalog *catalog, struct site_queue *queue, struct process_file *file,
		   const struct listing *listing, struct site site);

/* Why the function's return cannot be probed, or NULL. */
const char *catalog_return_obstacle(struct catalog *catalog, struct process_file *file,
				    const struct point *point);

/* Queues the watches that the listing's latest interest needs. */
void catalog_watch_return(struct catalog *catalog, struct subject *subject,
			  struct process_file *file, const struct listing *listing,
			  const struct point *point);

/* The same for a function that loops to its start. Returns the point for the entry's own site. */
const struct point *catalog_watch_entry(struct catalog *catalog, struct process_file *file,
					const struct listing *listing, const struct point *point);

#endif
