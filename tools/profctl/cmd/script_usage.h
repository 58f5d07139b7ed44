/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What profctl says about its own command line. */
#ifndef PROFCTL_CMD_SCRIPT_USAGE_H
#define PROFCTL_CMD_SCRIPT_USAGE_H

#include <stdio.h>

void script_print_usage(FILE *out);
void script_print_help(FILE *out);

#endif
