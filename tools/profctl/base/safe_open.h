/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Opens files at paths that other users control. */
#ifndef PROFCTL_BASE_SAFE_OPEN_H
#define PROFCTL_BASE_SAFE_OPEN_H

#include <stdint.h>
#include <sys/stat.h>

#include "base/error.h"

#define OWN_ROOT (-1)

/*
 * Opens a regular file to read, and never anything else. The path and its links cannot lead out
 * of root_fd, which may be OWN_ROOT. flags is 0 or O_NOFOLLOW.
 *
 * Returns a descriptor or a negative errno value: -ENXIO for what is not a regular file, or is
 * one of the kernel's own, as in /proc. *status tells what was found, and is zeroed if nothing was.
 */
int safe_open(int root_fd, const char *path, int flags, struct stat *status);

/* The same, for what an O_PATH descriptor leads to. */
int safe_reopen(int place, struct stat *status);

/* For what the user names to be read: anyone's regular file, or a pipe or a device of our own. */
must_check struct error *safe_open_input(const char *path, int *fd);

/* The most that is worth reading or unpacking from a file. Holes and bombs cost their maker
 * nothing. */
uint64_t plausible_bytes(const struct stat *status);

#endif
