/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Limits for another program that is given input which could keep it busy for ever. */
#ifndef PROFCTL_BASE_CHILD_LIMIT_H
#define PROFCTL_BASE_CHILD_LIMIT_H

#include <stddef.h>
#include <sys/resource.h>
#include <sys/types.h>

/* This fails only where a lower limit already holds. */
static inline void child_limit(pid_t pid, int resource, rlim_t most)
{
	prlimit(pid, resource, &(struct rlimit){ most, most }, NULL);
}

#endif
