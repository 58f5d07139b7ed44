/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The values of the program's own variables. */
#ifndef PROFCTL_D_RUN_STORAGE_H
#define PROFCTL_D_RUN_STORAGE_H

#include "d/run/threads.h"

struct runner;

/* A variable has one or the other. */
struct store {
	uint64_t *words;
	struct table rows; /* by tuple, if it is dynamic */
};

struct storage {
	struct store *stores; /* as program->variables */
	const struct definition **clause_locals;
	size_t clause_local_count;
	struct threads threads;
	uint64_t live_bytes, freed_bytes; /* of dynamic variables */
	uint64_t next_shortage_time; /* before it, a lack of space calls for no census */
};

void storage_init(struct storage *storage, const struct program *program);
void storage_deinit(struct storage *storage, const struct program *program);
void storage_reset_clause_locals(struct runner *runner);

/* These evaluate a NODE_LOAD, a NODE_STORE and a NODE_UPDATE. */
union value storage_load(struct runner *runner, const struct node *node);
union value storage_store(struct runner *runner, const struct node *node);
union value storage_update(struct runner *runner, const struct node *node);

#endif
