/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What report, annotate and diff share: from the arguments to filtered profiles. */
#ifndef PROFCTL_CMD_REPORT_RUN_H
#define PROFCTL_CMD_REPORT_RUN_H

#include "cmd/options.h"
#include "profile/binaries.h"

struct report_input {
	const struct flags *flags;
	struct profile profiles[MAX_RECORDINGS];
	struct binaries *binaries;
	bool has_gap; /* in any of the profiles */
};

typedef struct error *report_printer(const struct report_input *input);

/* Returns the exit status. */
int report_run(const struct flags *flags, report_printer *print);

#endif
