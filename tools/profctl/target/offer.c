// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "target/offer.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/paths.h"

#define DELETED " (deleted)"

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

/* Passes the descriptor on if it is the offered file, and closes it if not. */
static int checked(int fd, const struct file_offer *offer, const struct dtp_file_identity *identity)
{
	struct stat status;

	if (fd < 0)
		return -1;
	if (!fstat(fd, &status) && status.st_dev == offer->stat_device &&
	    status.st_ino == offer->stat_inode && has_contents(&status, identity))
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
static int open_by_path(const struct file_offer *offer, const struct dtp_file_identity *identity,
			const struct process *process)
{
	int fd = checked(safe_open(OWN_ROOT, offer->path, 0, &(struct stat){}), offer, identity);

	if (fd < 0)
		fd = checked(open_under_root(process, offer->path), offer, identity);
	if (fd < 0)
		fd = checked(process_open(process, "exe", O_RDONLY | O_NONBLOCK), offer, identity);
	return fd;
}

int offer_take(struct file_offer *offer, const struct dtp_file_identity *identity,
	       const struct process *process)
{
	size_t length = strlen(offer->path), mark = strlen(DELETED);

	if (length > mark && !strcmp(offer->path + length - mark, DELETED))
		offer->path[length - mark] = '\0';
	return offer->fd >= 0 ? offer->fd : open_by_path(offer, identity, process);
}
