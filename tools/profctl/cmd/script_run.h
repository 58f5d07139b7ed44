/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Running a program on this machine, from BEGIN to its last aggregation. */
#ifndef PROFCTL_CMD_SCRIPT_RUN_H
#define PROFCTL_CMD_SCRIPT_RUN_H

#include <stdio.h>

#include "cmd/targets.h"
#include "d/program.h"

/* Sets *status to what the program gave exit(). */
must_check struct error *script_run(const struct program *program, struct targets *targets,
				    FILE *out, int *status);

/* What a run says on standard error: at its start, and then through the runner. */
void script_announce(const struct program *program);
#endif
