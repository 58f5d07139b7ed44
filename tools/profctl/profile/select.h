/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Narrows a profile to some of its samples and hits. */
#ifndef PROFCTL_PROFILE_SELECT_H
#define PROFCTL_PROFILE_SELECT_H

#include "base/error.h"
#include "base/units.h"
#include "profile/totals.h"

/* A zeroed one keeps everything. */
struct selection {
	uint64_t from_ns, to_ns; /* since the start; to_ns is not included, and 0 for the end */
	struct number_list pids, cpus;
	const char *comm;
};

/* Lost time is selected as samples are. The counts of losses have only times and CPUs. */
void select_samples(struct profile *profile, const struct selection *selection);

/* Keeps the samples whose stacks pass through the function, as totals name it, and its calls. */
void select_function(struct profile *profile, const char *module, const char *name);

/*
 * Finds the function with samples that a user means by NAME, MODULE`NAME or part of a C++ name.
 * The error lists candidates.
 */
must_check struct error *select_row(const struct totals *functions, const char *query,
				    uint32_t *row);

#endif
