// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "base/safe_open.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <linux/openat2.h>
#include <stdbool.h>
#include <string.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/fd_path.h"
#include "base/memory.h"
#include "base/own_path.h"

#define MAX_TRIES 8
#define ALWAYS_PLAUSIBLE_BYTES (UINT64_C(64) << 20)
#define MAX_EXPANSION 32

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
	/* Recordings are read on older kernels too. */
	if (fd < 0 && errno == ENOSYS && root_fd < 0)
		fd = open(path, O_PATH | O_CLOEXEC | flags);
	return fd < 0 ? -errno : fd;
}

/* These pass for regular, but reading /proc/kmsg or trace_pipe blocks, and takes data away. */
static bool is_kernel_file(int fd)
{
	static const uint32_t kinds[] = {
		PROC_SUPER_MAGIC, SYSFS_MAGIC,	  DEBUGFS_MAGIC,      TRACEFS_MAGIC,
		SECURITYFS_MAGIC, SELINUX_MAGIC,  CGROUP_SUPER_MAGIC, CGROUP2_SUPER_MAGIC,
		BPF_FS_MAGIC,	  EFIVARFS_MAGIC, PSTOREFS_MAGIC,     NSFS_MAGIC,
	};
	struct statfs system;

	if (fstatfs(fd, &system))
		return true;
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		if ((uint32_t)system.f_type == kinds[i])
			return true;
	return false;
}

/* By now the path could lead elsewhere. O_NONBLOCK keeps a lease from holding us up. */
int safe_reopen(int place, struct stat *status)
{
	int fd;

	if (fstat(place, status))
		return -errno;
	if (!S_ISREG(status->st_mode) || is_kernel_file(place))
		return -ENXIO;
	fd = open(fd_path(place).text, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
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

struct error *safe_open_input(const char *path, int *fd)
{
	*fd = safe_open(OWN_ROOT, path, 0, &(struct stat){});
	if (*fd == -ENXIO || *fd == -ELOOP)
		return own_path_open(path, O_RDONLY, 0, fd);
	return *fd < 0 ? error_create("%s", strerror(-*fd)) : NULL;
}

/* Some file systems count no blocks. */
uint64_t plausible_bytes(const struct stat *status)
{
	uint64_t stored = status->st_blocks ? status->st_blocks * S_BLKSIZE : status->st_size;

	return MAX(MIN(stored, UINT64_MAX / MAX_EXPANSION) * MAX_EXPANSION, ALWAYS_PLAUSIBLE_BYTES);
}
