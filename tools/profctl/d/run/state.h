/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The inside of a runner, shared by the files of run/. */
#ifndef PROFCTL_D_RUN_STATE_H
#define PROFCTL_D_RUN_STATE_H

#include "base/buffer.h"
#include "base/table.h"
#include "d/run/agenda.h"
#include "d/run/builtins.h"
#include "d/run/flow.h"
#include "d/run/losses.h"
#include "d/run/runner.h"
#include "d/run/storage.h"
#include "source/repeats.h"

struct aggregate {
	const struct aggregation *declared;
	struct table rows; /* by tuple */
	int64_t normal; /* what its values are divided by when printed */
	bool printed;
};

/* Evaluation goes on past a fault, with zeros, but nothing more may take effect. */
struct fault {
	const char *what; /* NULL while there is none */
	const struct node *node;
	uint64_t address; /* for FAULT_ADDRESS */
};

#define FAULT_ADDRESS "invalid address"

struct runner {
	const struct program *program;
	struct namers namers;
	struct notifier notifier;
	struct builtins builtins;

	/* The firing in progress. */
	const struct event *event;
	const struct probe *probe;
	const struct enabling *enabling;
	bool is_tick;
	bool user_stack_counted;
	struct fault fault;
	char fault_text[160];
	uint64_t error_args[10]; /* arg0 and on, while ERROR fires */
	bool records; /* the clause is to make a line */
	struct buffer record; /* the clause's output, which a fault discards */
	struct agenda agenda; /* likewise */
	uint64_t *words; /* the tuples being built, the innermost last */
	size_t word_count, word_capacity;

	struct aggregate *aggregates; /* as program->aggregations */
	uint64_t aggregate_bytes;
	struct frame_texts *frame_texts; /* only while an aggregation is printed */
	struct storage storage;
	struct losses losses;
	struct repeats repeats;
	uint64_t mishaps; /* faults and aggregation drops, so far */
	uint64_t passing_keys; /* see d/run/repeating.c */
	uint64_t now; /* the time of the latest event */
	bool exited;
	int status;

	FILE *out;
	int write_errno;
	bool header_printed;
	struct flow flow;
};

static inline void raise_fault(struct runner *runner, const struct node *node, const char *what)
{
	if (!runner->fault.what)
		runner->fault = (struct fault){ .what = what, .node = node };
}

#endif
