/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The profile.proto of pprof, compressed with gzip. */
#ifndef PROFCTL_OUTPUT_FORMATS_PPROF_H
#define PROFCTL_OUTPUT_FORMATS_PPROF_H

#include <stdio.h>

#include "profile/profile.h"

void pprof_write(FILE *out, const struct profile *profile);

#endif
