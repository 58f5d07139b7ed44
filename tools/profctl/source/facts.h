/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * What a sink may ask about the machine that its samples came from, beyond what they carry.
 * Answers are cheap when a question is repeated, and last only until the next one.
 */
#ifndef PROFCTL_SOURCE_FACTS_H
#define PROFCTL_SOURCE_FACTS_H

#include "source/event.h"

#define ARGUMENTS_BYTES 80 /* as in DTrace's pr_psargs */

struct system_facts {
	int64_t wall_offset_ns; /* from the clock of events to the time since 1970 */
	uint32_t online_cpus;
	uint32_t hz; /* of the scheduler's tick */
};

struct task_facts {
	char arguments[ARGUMENTS_BYTES]; /* any bytes, with spaces between; empty if unknown */
	bool is_kernel_thread;
};

struct facts {
	const struct system_facts *(*system)(void *context, uint64_t time);
	/* The sample must have its task's details. */
	const struct task_facts *(*task)(void *context, const struct sample *sample);
	/* Any bytes, or NULL if the cgroup has gone or cannot be seen. */
	const char *(*cgroup_path)(void *context, uint64_t id);
	void *context;
};

#endif
