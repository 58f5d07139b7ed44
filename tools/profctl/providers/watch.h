/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* A site that is no probe itself, but shows how control enters and leaves functions. */
#ifndef PROFCTL_PROVIDERS_WATCH_H
#define PROFCTL_PROVIDERS_WATCH_H

#include "providers/conventions.h"
#include "providers/interest.h"
#include "providers/routine.h"

/* The entry of a function that loops to its start has the stack pointer as a further argument. */
#define ENTRY_SP ENTRY_ARGUMENTS

enum watch_argument {
	WATCH_SP,
	WATCH_VALUE, /* in the place of a return probe's arg1 */
	WATCH_RETURN_ADDRESS,
	WATCH_LAST_RETURN, /* where the latest return went, if nothing has been called since */
	WATCH_DESTINATION,
	WATCH_ARGUMENTS
};

struct return_probe {
	const struct user_probe *probe;
	const struct point *point;
};

struct watched_function {
	const struct routine *routine;
	struct return_probe *probes; /* one for each of its names that is enabled */
	size_t probe_count;
};

/* One instruction can be all of these. */
struct watch {
	bool is_landing; /* it follows a call */
	const struct watched_function *started; /* whose first instruction it is, or NULL */
	const struct watched_function *function; /* which it may leave, or NULL */
	const struct routine_exit *exit;
	bool leads_away; /* to code whose exits may not be watched */

	struct point point;
	struct point_argument arguments[WATCH_ARGUMENTS];
	struct listing *listing; /* the catalog's */
};

#endif
