/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The Trace Event format, in JSON: a flame chart for each thread, for Perfetto and speedscope. */
#ifndef PROFCTL_OUTPUT_FORMATS_TRACE_JSON_H
#define PROFCTL_OUTPUT_FORMATS_TRACE_JSON_H

#include <stdio.h>

#include "profile/profile.h"

void trace_json_write(FILE *out, const struct profile *profile);

#endif
