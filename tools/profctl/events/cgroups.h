/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Between the ids and the paths of this machine's cgroup v2 hierarchy. */
#ifndef PROFCTL_EVENTS_CGROUPS_H
#define PROFCTL_EVENTS_CGROUPS_H

#include <stdint.h>

/* NULL if it is not mounted; the others take that too. The caller frees the result. */
char *cgroups_find_mount(void);

/* Below the mount, as in "/" or "/a/b"; NULL if there is none. The caller frees the result. */
char *cgroups_path(const char *mount, uint64_t id);

/* 0 if it cannot be found. */
uint64_t cgroups_own_id(const char *mount);

#endif
