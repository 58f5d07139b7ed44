/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The command line of profctl read. Its strings point into argv. */
#ifndef PROFCTL_CMD_READ_FLAGS_H
#define PROFCTL_CMD_READ_FLAGS_H

#include <stdio.h>

#include "base/error.h"
#include "base/number_list.h"
#include "providers/probe.h"

struct read_flags {
	bool help, json, names;
	bool kernel_stack, user_stack, task_details, fixed_period, jitter, frame_pointers;
	bool kernel_only, user_only, no_idle, descendants;
	uint64_t frames, user_bytes;
	uint64_t count; /* 0 for no end */
	uint64_t ring_bytes;
	struct number_list pids, cpus;
	const char *cgroup_path;
	char **probe_names;
	size_t probe_count;
};

/* An error here is bad usage. Call read_flags_deinit() either way. */
must_check struct error *read_flags_init(struct read_flags *flags, int argc, char **argv);
void read_flags_deinit(struct read_flags *flags);

/* The request points into flags. */
must_check struct error *read_flags_request(const struct read_flags *flags, const char *name,
					    struct probe_request *request);

void read_flags_print_help(FILE *out);

#endif
