/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Which events a report is about. */
#ifndef PROFCTL_PROFILE_SELECTION_H
#define PROFCTL_PROFILE_SELECTION_H

#include "base/units.h"
#include "source/source.h"

enum time_choice {
	CPU_AND_WAITING,
	ONLY_CPU,
	ONLY_WAITING,
};

/* As the user gives it. A zeroed one keeps everything. */
struct selection {
	uint64_t from_ns, to_ns; /* since the start; to_ns is not included, and 0 for the end */
	struct number_list pids, tids, cpus;
	const char *comm, *cgroup, *host;
	const char *cmdline; /* a part of it */
	bool only_user, only_kernel;
	enum time_choice only;
	bool keeps_internals; /* for an output that hides them by itself */
	bool shows_internals; /* of interpreters */
	bool shows_idle_threads; /* that did nothing but wait */
	bool hides_inlines, has_full_names;
	bool compares_shares, shows_noise; /* in a diff */
};

/* The same, made ready for one run and the threads that its store has now. */
struct selector {
	uint64_t start_time, from_ns, to_ns;
	bool *cpus, *threads;
};

void selector_init(struct selector *selector, const struct selection *selection,
		   const struct store *store, uint64_t start_time);
void selector_deinit(struct selector *selector);

/* Whether any of the time from first to last is selected. */
static inline bool selector_has_time(const struct selector *selector, uint64_t first, uint64_t last)
{
	uint64_t start = selector->start_time;

	return (last > start ? last - start : 0) >= selector->from_ns &&
	       (!selector->to_ns || first < start || first - start < selector->to_ns);
}

/* A loss has no thread, so only this applies to it. */
static inline bool selector_has_moment(const struct selector *selector, uint32_t cpu, uint64_t time)
{
	return selector->cpus[cpu] && selector_has_time(selector, time, time);
}

#endif
