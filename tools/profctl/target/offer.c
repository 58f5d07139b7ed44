// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "target/offer.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <linux/magic.h>
#include <sys/param.h>
#include <sys/vfs.h>

#include "base/paths.h"
#include "base/units.h"

#define DELETED " (deleted)"
#define COMPARED_PIECES 64
#define COMPARED_PIECE_BYTES 4096

static bool has_contents(const struct stat *status, const struct dtp_file_identity *identity)
{
	return (uint64_t)status->st_size == identity->size &&
	       status->st_mtim.tv_sec == identity->mtime_sec &&
	       status->st_mtim.tv_nsec == identity->mtime_nsec;
}

bool offer_is_unchanged(int fd, const struct dtp_file_identity *identity)
{
	struct stat status;

	return !fstat(fd, &status) && has_contents(&status, identity);
}

/* Compares pieces from all over the mapping. Returns false if the process no longer has it. */
static bool compare_with_memory(int fd, const struct dtp_mapping *mapping,
				const struct process *process, bool *is_equal)
{
	uint64_t size = mapping->end - mapping->start;
	uint64_t stride = roundup(howmany(size, COMPARED_PIECES), COMPARED_PIECE_BYTES);
	char in_file[COMPARED_PIECE_BYTES], in_memory[COMPARED_PIECE_BYTES];
	int memory = process_open(process, "mem", O_RDONLY);
	bool is_readable = memory >= 0;

	*is_equal = true;
	for (uint64_t at = 0; at < size && is_readable && *is_equal; at += stride) {
		ssize_t got =
			pread(fd, in_file, MIN(size - at, sizeof(in_file)), mapping->offset + at);

		is_readable = got >= 0 && pread(memory, in_memory, got, mapping->start + at) == got;
		*is_equal = is_readable && !memcmp(in_file, in_memory, got);
	}
	if (memory >= 0)
		close(memory);
	return is_readable;
}

/*
 * An overlay may show the mtime of another inode than the one that holds the data: with metacopy,
 * and always under composefs. The file is then still the mapped one if it reads as the process's
 * memory does, or, once that has gone, if nothing has touched it since the process started.
 */
static bool has_only_another_mtime(int fd, const struct stat *status,
				   const struct dtp_mapping *mapping, const struct process *process)
{
	int64_t started = process->identity.start_time + process->set->host->wall_offset;
	struct statfs system;
	bool is_equal;

	if ((uint64_t)status->st_size != mapping->file.size || fstatfs(fd, &system) ||
	    system.f_type != OVERLAYFS_SUPER_MAGIC)
		return false;
	if (compare_with_memory(fd, mapping, process, &is_equal))
		return is_equal;
	return status->st_ctim.tv_sec * (int64_t)NS_PER_SECOND + status->st_ctim.tv_nsec < started;
}

static bool is_as_mapped(int fd, const struct stat *status, const struct dtp_mapping *mapping,
			 const struct process *process)
{
	return has_contents(status, &mapping->file) ||
	       has_only_another_mtime(fd, status, mapping, process);
}

/* Passes the descriptor on if it is the offered file, and closes it if not. */
static int checked(int fd, const struct file_offer *offer)
{
	struct stat status;

	if (fd < 0)
		return -1;
	if (!fstat(fd, &status) && status.st_dev == offer->stat_device &&
	    status.st_ino == offer->stat_inode)
		return fd;
	close(fd);
	return -1;
}

static int open_under_root(const struct process *process, const char *path)
{
	int root = process_open_root(process), fd;

	if (root < 0)
		return -1;
	fd = safe_open(root, path, 0, &(struct stat){});
	close(root);
	return fd;
}

/* A running program can be had even when it has no path. */
static int open_by_path(const struct file_offer *offer, const struct process *process)
{
	int fd = checked(safe_open(OWN_ROOT, offer->path, 0, &(struct stat){}), offer);

	if (fd < 0)
		fd = checked(open_under_root(process, offer->path), offer);
	if (fd < 0)
		fd = checked(process_open(process, "exe", O_RDONLY | O_NONBLOCK), offer);
	return fd;
}

int offer_take(struct file_offer *offer, const struct dtp_mapping *mapping,
	       const struct process *process, struct dtp_file_identity *contents)
{
	size_t length = strlen(offer->path), mark = strlen(DELETED);
	struct stat status;
	int fd;

	if (length > mark && !strcmp(offer->path + length - mark, DELETED))
		offer->path[length - mark] = '\0';
	fd = offer->fd >= 0 ? offer->fd : open_by_path(offer, process);
	*contents = mapping->file;
	if (!fstat(fd, &status) && is_as_mapped(fd, &status, mapping, process)) {
		contents->mtime_sec = status.st_mtim.tv_sec;
		contents->mtime_nsec = status.st_mtim.tv_nsec;
	} else if (fd >= 0 && fd != offer->fd) {
		close(fd);
		return -1;
	}
	return fd;
}
