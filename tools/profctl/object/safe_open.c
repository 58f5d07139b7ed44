// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "object/safe_open.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <linux/openat2.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

#define MAX_TRIES 8

/* With O_PATH, no driver learns of it. A rename anywhere can make a confined walk give EAGAIN. */
static int locate(int root_fd, const char *path, int flags)
{
	struct open_how how = {
		.flags = O_PATH | O_CLOEXEC | flags,
		.resolve = RESOLVE_NO_MAGICLINKS | (root_fd < 0 ? 0 : RESOLVE_IN_ROOT),
	};
	int fd, tries = 0;

	do {
		fd = syscall(SYS_openat2, root_fd < 0 ? AT_FDCWD : root_fd, path, &how,
			     sizeof(how));
	} while (fd < 0 && errno == EAGAIN && ++tries < MAX_TRIES);
	return fd < 0 ? -errno : fd;
}

/* These pass for regular, but reading /proc/kmsg or trace_pipe blocks, and takes data away. */
static bool is_kernel_file(int fd)
{
	struct statfs system;

	return fstatfs(fd, &system) || system.f_type == PROC_SUPER_MAGIC ||
	       system.f_type == SYSFS_MAGIC || system.f_type == DEBUGFS_MAGIC ||
	       system.f_type == TRACEFS_MAGIC;
}

/* By now the path could lead elsewhere. O_NONBLOCK keeps a lease from holding us up. */
int safe_reopen(int place, struct stat *status)
{
	char path[32];
	int fd;

	if (fstat(place, status))
		return -errno;
	if (!S_ISREG(status->st_mode) || is_kernel_file(place))
		return -ENXIO;
	snprintf(path, sizeof(path), "/proc/self/fd/%d", place);
	fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	return fd < 0 ? -errno : fd;
}

int safe_open(int root_fd, const char *path, int flags, struct stat *status)
{
	int place = locate(root_fd, path, flags), fd;

	*status = (struct stat){};
	if (place < 0)
		return place;
	fd = safe_reopen(place, status);
	close(place);
	return fd;
}
