// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "output/formats/ctf.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/own_path.h"
#include "base/text.h"
#include "output/formats/ctf_stream.h"

#define METADATA "metadata"

/* A file has this before its name until the whole trace is written. Readers pass over it. */
#define DRAFT "."

static bool is_stream(const char *name)
{
	return !strncmp(name, "cpu", 3) && name[3] && !name[3 + strspn(name + 3, "0123456789")];
}

static bool is_trace_file(const char *name)
{
	return is_stream(name) || !strcmp(name, METADATA);
}

static bool is_draft(const char *name)
{
	return *name == *DRAFT && is_trace_file(name + 1);
}

static bool has_our_metadata(DIR *folder)
{
	int fd = openat(dirfd(folder), METADATA, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	char start[sizeof(CTF_SIGNATURE) - 1];
	bool ours;

	if (fd < 0)
		return false;
	ours = read(fd, start, sizeof(start)) == sizeof(start) &&
	       !memcmp(start, CTF_SIGNATURE, sizeof(start));
	close(fd);
	return ours;
}

static struct error *check_folder(DIR *folder)
{
	bool ours = has_our_metadata(folder);

	for (struct dirent *entry; (entry = readdir(folder));) {
		const char *name = entry->d_name;

		if (!strcmp(name, ".") || !strcmp(name, "..") || is_draft(name))
			continue;
		if (!ours || !is_trace_file(name))
			return error_create("holds other files; give -o a new or empty folder");
	}
	return NULL;
}

struct error *ctf_check(const char *path)
{
	DIR *folder = opendir(path);
	struct error *error;

	if (!folder && errno == ENOENT)
		return NULL;
	if (!folder)
		return text_wrap_error(error_from_errno(errno, "cannot hold a trace"), path);
	error = check_folder(folder);
	closedir(folder);
	return text_wrap_error(error, path);
}

static struct error *remove_files(DIR *folder, bool (*is_doomed)(const char *name))
{
	rewinddir(folder);
	for (struct dirent *entry; (entry = readdir(folder));)
		if (is_doomed(entry->d_name) && unlinkat(dirfd(folder), entry->d_name, 0))
			return error_from_errno(errno, "cannot remove %s", entry->d_name);
	return NULL;
}

static struct error *publish(DIR *folder, const char *draft)
{
	if (renameat(dirfd(folder), draft, dirfd(folder), draft + 1))
		return error_from_errno(errno, "cannot name %s", draft + 1);
	return NULL;
}

/* The metadata comes first: without it, the streams would not be known as ours. */
static struct error *replace_trace(DIR *folder)
{
	struct error *error = remove_files(folder, is_stream) ?: publish(folder, DRAFT METADATA);

	rewinddir(folder);
	for (struct dirent *entry; !error && (entry = readdir(folder));)
		if (is_draft(entry->d_name))
			error = publish(folder, entry->d_name);
	return error;
}

static FILE *create_file(DIR *folder, const char *name)
{
	int fd = openat(dirfd(folder), name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	return fd < 0 ? NULL : fdopen(fd, "w");
}

/* Takes the NULL of a file that could not be created, too. */
static struct error *close_file(FILE *file, const char *draft)
{
	bool failed = !file || ferror(file);

	if ((file && fclose(file)) || failed)
		return error_from_errno(errno, "cannot write %s", draft + 1);
	return NULL;
}

static struct error *write_metadata(DIR *folder, const struct profile *profile)
{
	FILE *file = create_file(folder, DRAFT METADATA);

	if (file)
		ctf_print_metadata(file, profile);
	return close_file(file, DRAFT METADATA);
}

static struct error *write_streams(DIR *folder, const struct profile *profile)
{
	struct error *error = NULL;
	struct ctf_trace trace;

	ctf_trace_init(&trace, profile);
	for (size_t next = 0; next < trace.count && !error;) {
		char name[sizeof(DRAFT "cpu4294967295")];
		FILE *file;

		snprintf(name, sizeof(name), DRAFT "cpu%" PRIu16, trace.items[next].cpu);
		file = create_file(folder, name);
		if (file)
			next = ctf_print_stream(file, &trace, next);
		error = close_file(file, name);
	}
	ctf_trace_deinit(&trace);
	return error;
}

struct error *ctf_write(const struct profile *profile, const char *path)
{
	int fd;
	struct error *error = own_path_open(path, O_RDONLY | O_DIRECTORY | O_CREAT, 0700, &fd);
	DIR *folder;

	if (error)
		return text_wrap_error(error_wrap(error, "cannot create the folder"), path);
	folder = fdopendir(fd);
	if (!folder) {
		error = error_from_errno(errno, "cannot read the folder");
		close(fd);
		return text_wrap_error(error, path);
	}
	error = check_folder(folder);
	error = error ?: remove_files(folder, is_draft);
	error = error ?: write_metadata(folder, profile);
	error = error ?: write_streams(folder, profile);
	error = error ?: replace_trace(folder);
	if (error)
		error_destroy(remove_files(folder, is_draft));
	closedir(folder);
	return text_wrap_error(error, path);
}
