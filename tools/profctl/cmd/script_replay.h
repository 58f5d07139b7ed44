/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Runs a compiled program on a recording. */
#ifndef PROFCTL_CMD_SCRIPT_REPLAY_H
#define PROFCTL_CMD_SCRIPT_REPLAY_H

#include <stdio.h>

#include "d/program.h"
#include "profile/profile.h"

/* Refuses a program that asks for what was not recorded. Sets *status to what exit() gave. */
must_check struct error *script_replay(const struct program *program, const struct profile *profile,
				       FILE *out, int *status);

#endif
