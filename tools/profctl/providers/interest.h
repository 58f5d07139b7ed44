/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What a sink wants of the probes in user programs, and the probes that it gets. */
#ifndef PROFCTL_PROVIDERS_INTEREST_H
#define PROFCTL_PROVIDERS_INTEREST_H

#include "providers/points.h"

/* Globs. An empty one matches anything. */
struct probe_pattern {
	const char *provider, *module, *function, *name;
};

/* Beyond its arguments, a hit gets only as much as the DTP_UPROBE request allows. */
struct hit_needs {
	uint32_t arguments, strings; /* a bit for each argument */
	uint32_t string_bytes;
	bool user_stack, user_names, task_details;
};

struct user_probe;

/* It must stay where it is for as long as the catalog. */
struct interest {
	struct probe_pattern pattern;
	struct hit_needs needs; /* may change until the live source is created */
	bool follows_loader; /* it also matches in what is loaded later */
	/* Once for each probe, before its first hit; in the order of subscribing. May be NULL. */
	void (*found)(struct interest *interest, struct user_probe *probe);

	/* Set by the catalog. */
	size_t process_count; /* that it could match in */
	size_t match_count;
	const char *why_no_match; /* if more is known than that the name is not there; or NULL */
};

/* One name in one process. A static probe can have many sites. Its texts are any bytes. */
struct user_probe {
	uint32_t pid;
	enum point_kind kind;
	const char *provider; /* with the pid */
	const char *module, *function, *name;
	void *owner; /* the sink's */
};

#endif
