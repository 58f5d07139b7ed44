// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "mapped_file.h"

#include <linux/cred.h>
#include <linux/file.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "compat/mm.h"

/* O_NONBLOCK, or a lease on the file would hold the reader up. */
#define OPEN_FLAGS (O_RDONLY | O_LARGEFILE | O_NOATIME | O_NONBLOCK)

static int copy_path(const struct path *path, char __user *to, u32 room)
{
	char *buffer, *text;
	int err;

	room = min_t(u32, room, PATH_MAX);
	buffer = kmalloc(room, GFP_KERNEL);
	if (!buffer)
		return -ENOMEM;
	text = d_path(path, buffer, room);
	err = PTR_ERR_OR_ZERO(text);
	if (!err && copy_to_user(to, text, strlen(text) + 1))
		err = -EFAULT;
	kfree(buffer);
	return err;
}

/* Stacked filesystems and subvolumes show other numbers than the inode has. */
static void describe(const struct path *path, struct dtp_mapped_file *request)
{
	struct kstat stat;
	int err = vfs_getattr(path, &stat, STATX_INO, AT_STATX_DONT_SYNC);

	request->stat_device = err ? 0 : new_encode_dev(stat.dev);
	request->stat_inode = err ? 0 : stat.ino;
}

/* Returns a descriptor or an error. dentry_open() itself checks no permission. */
static int open_path(const struct path *path)
{
	int err = path_permission(path, MAY_READ | MAY_OPEN);
	int fd = err ?: get_unused_fd_flags(O_CLOEXEC);
	struct file *file;

	if (fd < 0)
		return fd;
	file = dentry_open(path, OPEN_FLAGS, current_cred());
	if (IS_ERR(file)) {
		put_unused_fd(fd);
		return PTR_ERR(file);
	}
	fd_install(fd, file);
	return fd;
}

int dtp_mapped_file(const struct path *path, struct dtp_mapped_file *request)
{
	int err = 0;

	if (!path->dentry || request->reserved)
		return -EINVAL;
	if (request->path_bytes)
		err = copy_path(path, u64_to_user_ptr(request->path), request->path_bytes);
	if (err)
		return err;
	describe(path, request);
	request->fd = -1;
	if (!(request->flags & DTP_MAPPED_FILE_OPEN))
		return 0;
	request->fd = open_path(path);
	return min(request->fd, 0);
}
