/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Runs a compiled program on a stream of events. */
#ifndef PROFCTL_D_RUN_RUNNER_H
#define PROFCTL_D_RUN_RUNNER_H

#include <stdio.h>

#include "base/notice.h"
#include "d/program.h"
#include "d/run/namers.h"
#include "source/event.h"
#include "source/facts.h"

struct runner;

/* How to find out that a thread has exited. The clock is that of the events. */
struct thread_watch {
	bool (*exists)(void *context, uint32_t tid);
	uint64_t (*now)(void *context);
	void *context;
};

/* The program, the namers and the stream must outlast the runner. */
struct runner *runner_create(const struct program *program, struct namers namers, FILE *out,
			     struct notifier notifier);
void runner_destroy(struct runner *runner);

/* Without them, the variables that samples don't carry have their stand-ins, or 0. */
void runner_use_facts(struct runner *runner, struct facts facts);

/* Without this, the variables of a thread last until another has its tid. */
void runner_watch_threads(struct runner *runner, struct thread_watch watch);

/* The events' probe numbers are positions in program->requests. */
struct sink runner_sink(struct runner *runner);

/* Fires BEGIN with this sample. Returns false if the program has ended already. */
bool runner_begin(struct runner *runner, const struct event *event);

/*
 * Fires END with this sample, reports the remaining losses, and prints the aggregations that
 * printa() has not. Fails if any output of the whole run could not be written.
 */
must_check struct error *runner_end(struct runner *runner, const struct event *event,
				    bool interrupted);

/* What exit() was given, or 0. */
int runner_status(const struct runner *runner);

#endif
