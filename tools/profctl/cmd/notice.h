/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Where the notices of library code go, unless a command has a screen to keep tidy. */
#ifndef PROFCTL_CMD_NOTICE_H
#define PROFCTL_CMD_NOTICE_H

#include <err.h>

static inline void print_notice(void *context, const char *message)
{
	(void)context;
	warnx("%s", message);
}

#endif
