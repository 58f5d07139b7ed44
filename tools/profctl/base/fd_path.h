/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* A path to the very file that a descriptor has, whatever has become of its name. */
#ifndef PROFCTL_BASE_FD_PATH_H
#define PROFCTL_BASE_FD_PATH_H

#include <stdio.h>

struct fd_path {
	char text[sizeof("/proc/self/fd/-2147483648")];
};

static inline struct fd_path fd_path(int fd)
{
	struct fd_path path;

	snprintf(path.text, sizeof(path.text), "/proc/self/fd/%d", fd);
	return path;
}

#endif
