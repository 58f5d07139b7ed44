/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Runs a compiled program on a stream of events. */
#ifndef PROFCTL_D_RUN_RUNNER_H
#define PROFCTL_D_RUN_RUNNER_H

#include <stdio.h>

#include "base/notice.h"
#include "d/program.h"
#include "source/source.h"

struct runner;

/* The program, the source and the stream must outlast the runner. */
struct runner *runner_create(const struct program *program, struct event_source *source, FILE *out,
			     struct notifier notifier);
void runner_destroy(struct runner *runner);

/* The events' requests are positions in program->requests. */
struct sink runner_sink(struct runner *runner);

/* Fires BEGIN. Returns false if the program has ended already. */
bool runner_begin(struct runner *runner);

/*
 * Fires END, reports the remaining losses, and prints the aggregations that printa() has not. Fails
 * if any output of the whole run could not be written.
 */
must_check struct error *runner_end(struct runner *runner, bool interrupted);

/* What exit() was given, or 0. */
int runner_status(const struct runner *runner);

#endif
