/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The -l flag: the probes that a program matches, or all of them if it is empty. */
#ifndef PROFCTL_CMD_SCRIPT_LIST_H
#define PROFCTL_CMD_SCRIPT_LIST_H

#include <stdio.h>

#include "d/program.h"

void script_list(const struct program *program, FILE *out);

#endif
