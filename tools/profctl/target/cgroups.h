/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Between the ids and the paths of this machine's cgroup v2 hierarchy. */
#ifndef PROFCTL_TARGET_CGROUPS_H
#define PROFCTL_TARGET_CGROUPS_H

#include <stdint.h>

/* NULL if it is not mounted; the others take that too. The caller frees the result. */
char *cgroups_find_mount(void);

/*
 * The folder of a cgroup that a user has named, by that folder or by its path below the mount.
 * A name that is neither comes back as it is. The caller frees the result.
 */
char *cgroups_find_folder(const char *name);

/* Below the mount, as in "/" or "/a/b"; NULL if there is none. The caller frees the result. */
char *cgroups_path(const char *mount, uint64_t id);

/* 0 if it cannot be found. */
uint64_t cgroups_own_id(const char *mount);

#endif
