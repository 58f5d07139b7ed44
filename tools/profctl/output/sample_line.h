/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* One sample as one line: FIELD=VALUE pairs, or a JSON object with the same fields. */
#ifndef PROFCTL_OUTPUT_SAMPLE_LINE_H
#define PROFCTL_OUTPUT_SAMPLE_LINE_H

#include <stdio.h>

#include "providers/probe.h"
#include "source/source.h"

/* The probe decides which fields there are, so all its lines have the same ones but for marks. */
void sample_line_print(FILE *out, bool is_json, struct event_source *source,
		       const struct probe_request *probe, const struct event *event);

#endif
