/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What the user must be told while a run goes on: faults and losses. */
#ifndef PROFCTL_D_RUN_NOTICE_H
#define PROFCTL_D_RUN_NOTICE_H

#include "base/error.h"

struct notifier {
	void (*notify)(void *context, const char *message);
	void *context;
};

printf_like(2) void notice(const struct notifier *notifier, const char *format, ...);

#endif
