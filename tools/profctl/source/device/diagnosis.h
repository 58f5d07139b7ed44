/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What stands between this machine and its first sample, and what to do about it. */
#ifndef PROFCTL_SOURCE_DEVICE_DIAGNOSIS_H
#define PROFCTL_SOURCE_DEVICE_DIAGNOSIS_H

#include <stddef.h>

#include "base/error.h"
#include "source/device/machine.h"

enum verdict {
	VERDICT_OK,
	VERDICT_WARNING,
	VERDICT_FAILURE,
};

struct finding {
	const char *subject;
	enum verdict verdict;
	char *text; /* one line, safe to print, with the remedy if there is a problem */
};

#define DIAGNOSIS_CHECKS 7

/* In the order in which to put things right. A check that has nothing to go on is left out. */
struct diagnosis {
	struct finding findings[DIAGNOSIS_CHECKS];
	size_t count;
};

void diagnosis_init(struct diagnosis *diagnosis, const struct machine *machine);
void diagnosis_deinit(struct diagnosis *diagnosis);

/* The first failure, or NULL. There is one whenever the device is of no use. */
must_check struct error *diagnosis_error(const struct machine *machine);

#endif
