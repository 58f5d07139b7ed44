// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "target/cgroups.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <mntent.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/memory.h"

#define FILEID_KERNFS 0xfe
#define MAX_SEARCHED 65536
#define MAX_DEPTH 64

struct search {
	uint64_t id;
	unsigned int budget; /* of folders */
	char path[PATH_MAX];
};

char *cgroups_find_mount(void)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	const struct mntent *entry;
	char *found = NULL;

	if (!mounts)
		return NULL;
	while (!found && (entry = getmntent(mounts)))
		if (strcmp(entry->mnt_type, "cgroup2") == 0)
			found = xstrdup(entry->mnt_dir);
	endmntent(mounts);
	return found;
}

static bool is_cgroup(const char *path)
{
	struct statfs system;

	return !statfs(path, &system) && system.f_type == CGROUP2_SUPER_MAGIC;
}

/* A relative name is never looked up below the mount, where "." would mean every task. */
char *cgroups_find_folder(const char *name)
{
	char *mount = *name == '/' && !is_cgroup(name) ? cgroups_find_mount() : NULL;
	char *below = mount ? xasprintf("%s%s", mount, name) : NULL;
	char *folder = xstrdup(below && is_cgroup(below) ? below : name);

	free(below);
	free(mount);
	return folder;
}

static uint64_t id_of(const char *path)
{
	struct stat status;

	return stat(path, &status) == 0 ? status.st_ino : 0;
}

/* Returns a descriptor, or minus an errno value. */
static int open_by_id(const char *mount, uint64_t id)
{
	struct file_handle *handle = xcalloc(1, sizeof(*handle) + sizeof(id));
	int root = open(mount, O_RDONLY | O_DIRECTORY | O_CLOEXEC), fd;

	*handle = (struct file_handle){ .handle_bytes = sizeof(id), .handle_type = FILEID_KERNFS };
	memcpy(handle->f_handle, &id, sizeof(id));
	fd = open_by_handle_at(root, handle, O_PATH | O_CLOEXEC);
	if (fd < 0)
		fd = -errno;
	if (root >= 0)
		close(root);
	free(handle);
	return fd;
}

/* A handle also opens a cgroup that lies outside the mount, and its path then means nothing. */
static bool take_path(struct search *search, int fd)
{
	char *link = xasprintf("/proc/self/fd/%d", fd);
	ssize_t length = readlink(link, search->path, sizeof(search->path) - 1);

	free(link);
	close(fd);
	search->path[length < 0 ? 0 : length] = '\0';
	return id_of(search->path) == search->id;
}

static bool descend(struct search *search, const struct dirent *entry, size_t length)
{
	size_t room = sizeof(search->path) - length;

	if (entry->d_type != DT_DIR || !strcmp(entry->d_name, ".") || !strcmp(entry->d_name, ".."))
		return false;
	search->budget--;
	return (size_t)snprintf(search->path + length, room, "/%s", entry->d_name) < room;
}

static bool walk(struct search *search, unsigned int depth)
{
	DIR *folder = depth < MAX_DEPTH ? opendir(search->path) : NULL;
	size_t length = strlen(search->path);
	const struct dirent *entry;
	bool found = false;

	if (!folder)
		return false;
	while (!found && search->budget && (entry = readdir(folder)))
		if (descend(search, entry, length))
			found = entry->d_ino == search->id || walk(search, depth + 1);
	closedir(folder);
	return found;
}

/* Handles need CAP_DAC_READ_SEARCH, which a user who may sample need not have. */
static bool find(struct search *search, const char *mount)
{
	int fd = open_by_id(mount, search->id);

	if (fd >= 0)
		return take_path(search, fd) && strncmp(search->path, mount, strlen(mount)) == 0;
	snprintf(search->path, sizeof(search->path), "%s", mount);
	return fd != -ESTALE && walk(search, 0);
}

char *cgroups_path(const char *mount, uint64_t id)
{
	struct search search = { .id = id, .budget = MAX_SEARCHED };

	if (!mount || !id)
		return NULL;
	if (id_of(mount) == id)
		return xstrdup("/");
	return find(&search, mount) ? xstrdup(search.path + strlen(mount)) : NULL;
}

static uint64_t id_below(const char *mount, const char *line)
{
	char *path = xasprintf("%s%.*s", mount, (int)strcspn(line, "\n"), line);
	uint64_t id = id_of(path);

	free(path);
	return id;
}

uint64_t cgroups_own_id(const char *mount)
{
	FILE *file = mount ? fopen("/proc/self/cgroup", "re") : NULL;
	static const char label[] = "0::";
	char line[PATH_MAX];
	uint64_t id = 0;

	if (!file)
		return 0;
	while (!id && fgets(line, sizeof(line), file))
		if (strncmp(line, label, strlen(label)) == 0)
			id = id_below(mount, line + strlen(label));
	fclose(file);
	return id;
}
