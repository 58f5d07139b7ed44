/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The probes that processes have, and who wants which. */
#ifndef PROFCTL_PROVIDERS_CATALOG_H
#define PROFCTL_PROVIDERS_CATALOG_H

#include "base/error.h"
#include "providers/watch.h"

struct catalog;

struct catalog_hooks {
	/* Called before the first look at a process. */
	struct error *(*prepare)(void *context, uint32_t pid);
	void (*notice)(void *context, const char *message);
	void *context;
};

struct catalog *catalog_create(struct catalog_hooks hooks);
void catalog_destroy(struct catalog *catalog);

/* A pattern matches in the targets, or in the process whose pid ends its provider. */
void catalog_add_target(struct catalog *catalog, uint32_t pid);

/* To match nothing is no error. A return that is named, and cannot be probed, is. */
must_check struct error *catalog_subscribe(struct catalog *catalog, struct interest *interest);

/* Looks for files that have been loaded since. What goes wrong is a notice. */
void catalog_refresh(struct catalog *catalog);

/* A breakpoint to put in. */
struct site {
	const struct user_probe *probe; /* this and point are NULL where the loader is held */
	const struct point *point;
	const struct watch *watch; /* if it has one, the probe is only the first to need it */
	struct hit_needs needs;
	uint32_t pid;
	int fd;
	uint64_t offset;
};

static inline bool site_may_restart(const struct site *site)
{
	return site->point && site->point->kind == POINT_ENTRY &&
	       site->point->argument_count > ENTRY_SP;
}

/*
 * Gives false when there are no more for now. A site whose point has a semaphore_distance comes
 * again after each refresh, if the kernel would find its semaphore then. The others come once.
 */
bool catalog_next_site(struct catalog *catalog, struct site *site);

void catalog_notice(const struct catalog *catalog, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

#endif
