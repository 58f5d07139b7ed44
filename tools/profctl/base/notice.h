/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What library code must tell the user while it goes on, such as faults, losses and downloads. */
#ifndef PROFCTL_BASE_NOTICE_H
#define PROFCTL_BASE_NOTICE_H

#include "base/error.h"

struct notifier {
	void (*notify)(void *context, const char *message);
	void *context;
};

printf_like(2) void notice(const struct notifier *notifier, const char *format, ...);

#endif
