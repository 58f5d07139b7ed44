/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Running a D program, from BEGIN to its last aggregation, on this machine or on a recording. */
#ifndef PROFCTL_CMD_SCRIPT_RUN_H
#define PROFCTL_CMD_SCRIPT_RUN_H

#include <stdio.h>

#include "d/program.h"
#include "source/recording/read.h"
#include "source/targets.h"

/* Both set *status to what the program gave exit(). */
must_check struct error *script_run(const struct program *program, struct targets *targets,
				    FILE *out, int *status);

/* This refuses a program that asks for what was not recorded. */
must_check struct error *script_replay(const struct program *program, struct recording *recording,
				       FILE *out, int *status);

#endif
