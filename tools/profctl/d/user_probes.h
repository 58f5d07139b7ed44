/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The probes in user programs. They come from outside the compiler, some only while D runs. */
#ifndef PROFCTL_D_USER_PROBES_H
#define PROFCTL_D_USER_PROBES_H

#include "d/compiler.h"

/* One description of a clause. */
struct subscription {
	struct interest interest;
	struct program *program;
	const struct clause *clause; /* NULL to list the probes and enable none */
	struct probe **found; /* so far */
	size_t found_count;
};

/* Enables the clause on each probe that matches, now or later. NULL if the input has no catalog. */
struct subscription *user_probes_subscribe(struct compiler *compiler, const struct clause *clause,
					   const struct probe_pattern *pattern, struct location at);

/* Adds to the needs what the clause reads of a hit. */
void user_probes_add_needs(struct hit_needs *needs, const struct clause *clause, uint64_t strsize);

/* Which of arg0 to arg9 the node is, under any casts that keep a pointer whole; or -1. */
int user_probes_argument(const struct node *node);

#endif
