/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Commands, and the actions on whole aggregations, wait for the end of their clause, as in DTrace,
 * where they are records for the consumer. So a fault discards them, and printa() needs no buffer.
 */
#ifndef PROFCTL_D_RUN_AGENDA_H
#define PROFCTL_D_RUN_AGENDA_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct node;
struct options;
struct runner;

struct agenda_item {
	const struct node *call;
	int64_t argument;
	char *command; /* in place of those two */
	size_t offset; /* how much of the record comes before it */
};

/* A zeroed one is empty. */
struct agenda {
	struct agenda_item *items;
	size_t count, capacity;
	size_t command_bytes;
	struct options *options; /* NULL until setopt() has run */
};

void agenda_deinit(struct agenda *agenda);

/* The program's options, as setopt() has left them. */
const struct options *agenda_options(const struct runner *runner);

void agenda_add(struct runner *runner, const struct node *call, int64_t argument);

/* Takes over the command. Returns false if the clause has made too many. */
bool agenda_add_command(struct runner *runner, char *command);

/* Writes out the clause's record, with each action in its place. Both are then empty. */
void agenda_run(struct runner *runner);
void agenda_discard(struct runner *runner);

#endif
