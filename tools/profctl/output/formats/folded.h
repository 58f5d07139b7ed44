/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Folded stacks: a line "TASK;ROOT;...;LEAF COUNT" for each. */
#ifndef PROFCTL_OUTPUT_FORMATS_FOLDED_H
#define PROFCTL_OUTPUT_FORMATS_FOLDED_H

#include <stdio.h>

#include "profile/profile.h"

void folded_write(FILE *out, const struct profile *profile);

#endif
