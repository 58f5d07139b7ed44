/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Opening and writing files safely at paths that other users control, since profctl often runs as
 * root.
 */
#ifndef PROFCTL_BASE_PATHS_H
#define PROFCTL_BASE_PATHS_H

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/error.h"

/* A path to the very file that a descriptor has, whatever has become of its name. */
struct fd_path {
	char text[sizeof("/proc/self/fd/-2147483648")];
};

static inline struct fd_path fd_path(int fd)
{
	struct fd_path path;

	snprintf(path.text, sizeof(path.text), "/proc/self/fd/%d", fd);
	return path;
}

/* SUDO_UID or SUDO_GID. Returns -1, which chown() takes for no change, if there is none. */
uint32_t owner_sudo_id(const char *variable);

/* Whether it is root's, the caller's, or that of the user who ran sudo. */
bool owner_is_ours(const struct stat *status);

/* Whether all users can reach and read an open file, going by modes alone. */
bool owner_lets_all_read(int fd);

/*
 * The own_path functions are for paths that the user names, through folders where other users may
 * have put something first. They follow only links that are ours. Their errors give the cause, and
 * leave the path to the caller.
 */

/*
 * As open(), but what is there already must be ours, and have no other hard link. Nothing is opened
 * or truncated until that is known. O_CREAT with O_DIRECTORY makes a folder.
 */
must_check struct error *own_path_open(const char *path, int flags, mode_t mode, int *fd);

/* Where a path leads, once its links have been followed. */
struct own_entry {
	int folder;
	char name[NAME_MAX + 1];
	struct stat status; /* zeroed if the folder has no such name */
	bool is_descriptor; /* as /dev/stdout is, whose name means nothing */
};

/* By the same rules. If it succeeds, the caller closes the folder. */
must_check struct error *own_path_find(const char *path, struct own_entry *entry);

/* Gives the refusal that own_path_open() would, and no other error. */
must_check struct error *own_path_check(const char *path);

/* The same for the way there, whatever is at its end. */
must_check struct error *own_path_check_folders(const char *path);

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

/*
 * The most that is worth reading or unpacking from a file. Holes and bombs cost their maker
 * nothing.
 */
uint64_t plausible_bytes(const struct stat *status);

/*
 * A file that takes its name only once it is whole, so that a failure leaves an earlier one as it
 * was. A pipe or a device is simply written to. Errors leave the path to the caller.
 */
struct draft {
	int fd; /* to write to */
	const char *path;
	struct own_entry entry; /* where that leads */
	char name[sizeof(
		".profctl-0123456789abcdef")]; /* its own for now, or empty if it has none */
	bool is_stream;
};

/* By own_path_open()'s rules. The file is 0600. Call draft_deinit() either way. */
must_check struct error *draft_init(struct draft *draft, const char *path);
must_check struct error *draft_publish(struct draft *draft);
void draft_deinit(struct draft *draft);

#endif
