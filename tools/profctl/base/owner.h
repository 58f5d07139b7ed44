/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Whose files profctl trusts. */
#ifndef PROFCTL_BASE_OWNER_H
#define PROFCTL_BASE_OWNER_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

/* SUDO_UID or SUDO_GID. Returns -1, which chown() takes for no change, if there is none. */
uint32_t owner_sudo_id(const char *variable);

/* Whether it is root's, the caller's, or that of the user who ran sudo. */
bool owner_is_ours(const struct stat *status);

/* Whether all users can reach and read an open file, going by modes alone. */
bool owner_lets_all_read(int fd);

#endif
