/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What library code must tell the user while it goes on, such as faults, losses and downloads. */
#ifndef PROFCTL_BASE_NOTICE_H
#define PROFCTL_BASE_NOTICE_H

#include "base/error.h"

/* A zeroed one says nothing. */
struct notifier {
	void (*notify)(void *context, const char *message);
	void *context;
};

/* Prints "profctl: MESSAGE". It is for every command but one that has a screen to keep tidy. */
extern const struct notifier stderr_notifier;

printf_like(2) void notice(const struct notifier *notifier, const char *format, ...);

#endif
