/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Stacks merged by the names of their frames, under the name of their task, and sorted. */
#ifndef PROFCTL_OUTPUT_PATHS_H
#define PROFCTL_OUTPUT_PATHS_H

#include "base/arena.h"
#include "profile/profile.h"

/* What is given the same text is merged. Each returns text from malloc(). */
struct path_labeller {
	char *(*task)(const char *name);
	char *(*frame)(const struct store *store, uint32_t frame);
};

struct path {
	uint32_t task; /* a label */
	uint32_t depth;
	const uint32_t *frames; /* labels, the root first */
	struct tally tally;
};

struct paths {
	char **labels; /* sorted */
	size_t label_count, label_capacity;
	struct path *items;
	size_t count, capacity;
	struct arena arena;
};

void paths_init(struct paths *paths, const struct profile *profile,
		const struct path_labeller *labeller);
void paths_deinit(struct paths *paths);

#endif
