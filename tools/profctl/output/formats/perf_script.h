/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The text of "perf script": a paragraph for each sample, in time order. */
#ifndef PROFCTL_OUTPUT_FORMATS_PERF_SCRIPT_H
#define PROFCTL_OUTPUT_FORMATS_PERF_SCRIPT_H

#include <stdio.h>

#include "profile/profile.h"

void perf_script_write(FILE *out, const struct profile *profile);

#endif
