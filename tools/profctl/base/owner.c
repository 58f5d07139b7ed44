// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "base/owner.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/fd_path.h"
#include "base/units.h"

uint32_t owner_sudo_id(const char *variable)
{
	const char *text = geteuid() ? NULL : getenv(variable);
	uint64_t id;

	return text && units_take_decimal(&text, &id) && !*text && id < UINT32_MAX ? id :
										     UINT32_MAX;
}

bool owner_is_ours(const struct stat *status)
{
	return !status->st_uid || status->st_uid == geteuid() ||
	       status->st_uid == owner_sudo_id("SUDO_UID");
}

bool owner_lets_all_read(int fd)
{
	char path[PATH_MAX];
	struct stat status;

	if (fstat(fd, &status) || !(status.st_mode & S_IROTH) || !realpath(fd_path(fd).text, path))
		return false;
	for (char *slash; (slash = strrchr(path, '/')) > path;) {
		*slash = '\0';
		if (stat(path, &status) || !(status.st_mode & S_IXOTH))
			return false;
	}
	return true;
}
