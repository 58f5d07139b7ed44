/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* One sample as one line: FIELD=VALUE pairs, or a JSON object with the same fields. */
#ifndef PROFCTL_OUTPUT_SAMPLE_LINE_H
#define PROFCTL_OUTPUT_SAMPLE_LINE_H

#include <stdio.h>

#include "providers/probe.h"
#include "source/event.h"
#include "target/kernel/kernel.h"
#include "target/user_names.h"

struct sample_format {
	bool json;
	struct kernel_symbols *symbols; /* NULL for no names */
	struct user_names *user_names; /* for the probes that have user_names */
};

/* The probe decides which fields there are, so all its lines have the same ones but for marks. */
void sample_line_print(FILE *out, const struct sample_format *format,
		       const struct probe_request *probe, const struct event *event);

#endif
