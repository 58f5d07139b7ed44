/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* A flame graph: one HTML file that needs no network. */
#ifndef PROFCTL_OUTPUT_PAGE_FLAMEGRAPH_H
#define PROFCTL_OUTPUT_PAGE_FLAMEGRAPH_H

#include <stdio.h>

#include "profile/profile.h"

void flamegraph_write(FILE *out, const struct profile *profile);

/* Widths are those of the second profile, and colours show how each share changed. */
void flamegraph_write_diff(FILE *out, const struct profile *before, const struct profile *after);

#endif
