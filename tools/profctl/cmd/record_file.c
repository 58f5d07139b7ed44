// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "cmd/record_file.h"

#include <dirent.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/paths.h"
#include "base/text.h"
#include "source/recording/read.h"

#define UNIQUE_SUFFIX ".XXXXXX"

/* What is already there may be anything, so opening it must neither follow nor wait. */
#define LOOK_FLAGS (O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC)

static struct error *file_error(const char *what, const char *path)
{
	return text_wrap_error(error_from_errno(errno, "cannot %s", what), path);
}

static bool is_roots_alone(int fd)
{
	struct stat status;

	return !fstat(fd, &status) && !status.st_uid &&
	       (S_ISDIR(status.st_mode) || (S_ISREG(status.st_mode) && status.st_nlink == 1));
}

/* Some filesystems have no owners, and the file is of use there all the same. */
bool record_file_hand_over_fd(int fd)
{
	return is_roots_alone(fd) &&
	       !fchown(fd, owner_sudo_id("SUDO_UID"), owner_sudo_id("SUDO_GID"));
}

static void hand_over_entries(DIR *folder)
{
	for (const struct dirent *entry; (entry = readdir(folder));) {
		int fd = *entry->d_name == '.' ? -1 :
						 openat(dirfd(folder), entry->d_name, LOOK_FLAGS);

		if (fd < 0)
			continue;
		record_file_hand_over_fd(fd);
		close(fd);
	}
}

/* A folder goes last, so that its new owner cannot add to what is handed over. */
void record_file_hand_over(const char *path)
{
	DIR *folder;
	int fd;

	error_destroy(own_path_open(path, LOOK_FLAGS & ~O_NOFOLLOW, 0, &fd));
	if (fd < 0)
		return;
	folder = is_roots_alone(fd) ? fdopendir(fd) : NULL;
	if (folder)
		hand_over_entries(folder);
	record_file_hand_over_fd(fd);
	if (folder)
		closedir(folder);
	else
		close(fd);
}

/* The lock tells another profctl that the file is still growing. */
static struct error *create_beside(struct record_file *file, const char *name)
{
	char *path = xasprintf("%s" UNIQUE_SUFFIX, name);
	struct error *error;

	file->fd = mkostemp(path, O_CLOEXEC);
	if (file->fd < 0) {
		error = file_error("create it", name);
		free(path);
		return error;
	}
	file->path = path;
	flock(file->fd, LOCK_EX | LOCK_NB);
	record_file_hand_over_fd(file->fd);
	return NULL;
}

static bool is_growing(const char *name)
{
	int fd = safe_open(OWN_ROOT, name, O_NOFOLLOW, &(struct stat){});
	bool is_locked = fd >= 0 && flock(fd, LOCK_SH | LOCK_NB) && errno == EWOULDBLOCK;

	if (fd >= 0)
		close(fd);
	return is_locked;
}

/* Whoever owns a pipe gets what is written to it. */
static bool is_trusted_stream(const struct stat *status)
{
	return (S_ISCHR(status->st_mode) || S_ISFIFO(status->st_mode)) && owner_is_ours(status);
}

static struct error *open_stream(struct record_file *file, const char *name)
{
	bool is_stdout = !strcmp(name, "-");
	struct error *error = NULL;
	struct stat status;

	if (is_stdout)
		file->fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	else
		error = own_path_open(name, O_WRONLY | O_NOFOLLOW, 0, &file->fd);
	if (error)
		return text_wrap_error(error_wrap(error, "cannot open it"), name);
	if (file->fd < 0 || fstat(file->fd, &status))
		return file_error("open it", name);
	if (!is_stdout && !is_trusted_stream(&status))
		return text_wrap_error(error_create("it changed while it was being opened"), name);
	return isatty(file->fd) ?
		       error_create("a recording is not for a terminal; give -o a file") :
		       NULL;
}

static const char *objection(const char *name, const struct stat *status)
{
	if (S_ISLNK(status->st_mode))
		return "it is a symbolic link, which record does not follow";
	if (S_ISDIR(status->st_mode))
		return "it is a folder";
	if (!S_ISREG(status->st_mode))
		return "it is not a file, nor a pipe of yours";
	return is_growing(name) ? "another profctl is recording to it" : NULL;
}

struct error *record_file_open(struct record_file *file, const char *name)
{
	struct stat status;
	bool exists = !lstat(name, &status);
	const char *reason;

	if (!strcmp(name, "-") || (exists && is_trusted_stream(&status)))
		return open_stream(file, name);
	reason = exists ? objection(name, &status) : NULL;
	if (reason)
		return text_wrap_error(error_create("%s; give -o another name", reason), name);
	return text_wrap_error(own_path_check_folders(name), name) ?: create_beside(file, name);
}

static char *default_name_beside(const char *output)
{
	struct stat status;
	bool is_stream =
		!strcmp(output, "-") ||
		(!lstat(output, &status) && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode));
	size_t length = is_stream ? 0 : strlen(output);

	/* A folder may be given with a slash at its end. */
	while (length && output[length - 1] == '/')
		length--;
	while (length && output[length - 1] != '/')
		length--;
	return xasprintf("%.*s" DEFAULT_RECORDING_NAME, (int)length, output);
}

struct error *record_file_open_beside(struct record_file *file, const char *output)
{
	char *name = default_name_beside(output);
	struct error *error = create_beside(file, name);

	free(name);
	if (error && (error->code == EACCES || error->code == EROFS)) {
		error_destroy(error);
		error = create_beside(file, DEFAULT_RECORDING_NAME);
	}
	return error;
}

/* Returns 0 or an errno value. NFS cannot refuse to replace, so there it takes two steps. */
static int move_to_free_name(int folder, const char *from, const char *to)
{
	struct stat status;

	if (!renameat2(folder, from, folder, to, RENAME_NOREPLACE))
		return 0;
	if (errno != EINVAL)
		return errno;
	if (!fstatat(folder, to, &status, AT_SYMLINK_NOFOLLOW))
		return EEXIST;
	return renameat(folder, from, folder, to) ? errno : 0;
}

static void tell_of_move(const char *old)
{
	char *shown = text_escaped(old);

	warnx("the earlier file is now %s", shown);
	free(shown);
}

static int set_aside(int folder, const char *name)
{
	int code = EEXIST;

	for (unsigned int i = 1; code == EEXIST; i++) {
		char *old = i > 1 ? xasprintf("%s.old.%u", name, i) : xasprintf("%s.old", name);

		code = move_to_free_name(folder, name, old);
		if (!code)
			tell_of_move(old);
		free(old);
	}
	return code;
}

/* An empty file, as mktemp leaves, is not worth keeping. */
static int vacate(const char *name)
{
	struct stat status;

	if (!lstat(name, &status) && S_ISREG(status.st_mode) && !status.st_size)
		return unlink(name) ? errno : 0;
	return set_aside(AT_FDCWD, name);
}

struct error *record_file_take_name(struct record_file *file, const char *name)
{
	int code;

	if (!file->path)
		return NULL;
	code = move_to_free_name(AT_FDCWD, file->path, name);
	if (code == EEXIST)
		code = vacate(name) ?: move_to_free_name(AT_FDCWD, file->path, name);
	if (code)
		return text_wrap_error(error_from_errno(code, "cannot take its place"), name);
	free(file->path);
	file->path = xstrdup(name);
	return NULL;
}

void record_file_name_beside(struct record_file *file, const char *output)
{
	char *name =
		xasprintf("%.*s", (int)(strlen(file->path) - strlen(UNIQUE_SUFFIX)), file->path);
	struct stat status;

	if (strcmp(name, output) != 0 && (lstat(name, &status) || !objection(name, &status)))
		error_destroy(record_file_take_name(file, name));
	free(name);
}

/* The only folder that may be replaced is a trace, which has this file unless it is empty. */
static bool holds_output(const struct own_entry *entry)
{
	char *metadata = xasprintf("%s/metadata", entry->name);
	bool is_trace = !faccessat(entry->folder, metadata, F_OK, 0);

	free(metadata);
	return is_trace || (S_ISREG(entry->status.st_mode) && entry->status.st_size);
}

struct error *record_file_keep_output(const char *output)
{
	struct own_entry entry;
	struct error *error = own_path_find(output, &entry);
	int code;

	if (error)
		return text_wrap_error(error, output);
	code = !entry.is_descriptor && holds_output(&entry) ? set_aside(entry.folder, entry.name) :
							      0;
	close(entry.folder);
	if (code)
		return text_wrap_error(error_from_errno(code, "cannot keep the earlier one"),
				       output);
	return NULL;
}

void record_file_remove(struct record_file *file)
{
	if (file->path)
		unlink(file->path);
	free(file->path);
	file->path = NULL;
}

void record_file_deinit(struct record_file *file)
{
	if (file->fd >= 0)
		close(file->fd);
	free(file->path);
}
