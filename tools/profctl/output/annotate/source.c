// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "output/annotate/source.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/owner.h"
#include "base/safe_open.h"

#define MAX_SOURCE_BYTES (64 << 20)
#define MAX_ALL_BYTES (256 << 20)
#define MAX_ALL_LINES (4 << 20)
#define MAX_LINE_BYTES 200

struct source_file {
	const char **lines;
	size_t count;
	bool is_withheld;
};

void source_files_init(struct source_files *files, const char *folder)
{
	*files = (struct source_files){ .folder = folder };
	names_init(&files->known);
}

void source_files_deinit(struct source_files *files)
{
	names_deinit(&files->known);
	arena_deinit(&files->arena);
}

/* Whoever wrote the debug info chose the paths, and may have chosen /etc/shadow. */
static bool may_show(const struct stat *author, int fd, const struct stat *status)
{
	if (!(author->st_mode & S_IWOTH) &&
	    (owner_is_ours(author) || author->st_uid == status->st_uid))
		return true;
	return owner_lets_all_read(fd);
}

static int open_checked(const struct source_files *files, struct source_file *file,
			const char *folder, const char *tail, struct stat *status)
{
	char *path = xasprintf("%s/%s", folder, tail);
	int fd = safe_open(OWN_ROOT, path, 0, status);

	free(path);
	if (fd < 0 || may_show(files->author, fd, status))
		return fd;
	file->is_withheld = true;
	close(fd);
	return -1;
}

/* The user vouches for what is inside the folder, but not for where its links lead. */
static int open_inside(const char *folder, const char *tail, struct stat *status)
{
	int root = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC), fd;

	if (root < 0)
		return -1;
	fd = safe_open(root, tail, 0, status);
	close(root);
	return fd;
}

static int open_source(const struct source_files *files, struct source_file *file, const char *path,
		       struct stat *status)
{
	for (const char *tail = path; files->folder && tail; tail = strchr(tail + 1, '/')) {
		int fd = open_inside(files->folder, tail, status);

		if (fd < 0)
			fd = open_checked(files, file, files->folder, tail, status);
		if (fd >= 0)
			return fd;
	}
	return open_checked(files, file, *path == '/' ? "" : ".", path, status);
}

static const char *keep_line(struct arena *arena, char *line)
{
	size_t length;

	line += strspn(line, " \t");
	for (char *tab = line; (tab = strchr(tab, '\t'));)
		*tab = ' ';
	length = strnlen(line, MAX_LINE_BYTES);
	for (int more = 0; more < 3 && (line[length] & 0xc0) == 0x80; more++)
		length++;
	while (length && strchr(" \r\n", line[length - 1]))
		length--;
	return arena_text(arena, line, length);
}

/* No further than the size that it had, since it may grow as fast as it is read. */
static void read_lines(struct source_files *files, struct source_file *file, int fd, size_t size)
{
	char *text = xcalloc(size + 1, 1);
	ssize_t got = read(fd, text, size);

	files->bytes_read += size;
	for (char *line = text, *end; line - text < got && files->lines_read < MAX_ALL_LINES;
	     line = end + 1) {
		end = memchr(line, '\n', text + got - line) ?: text + got;
		*end = '\0';
		*arena_append(&files->arena, file->lines, file->count) =
			keep_line(&files->arena, line);
		files->lines_read++;
	}
	free(text);
}

static struct source_file *read_source(struct source_files *files, const char *path)
{
	struct source_file *file = arena_alloc(&files->arena, sizeof(*file));
	struct stat status;
	int fd = open_source(files, file, path, &status);

	if (fd < 0)
		return file;
	file->is_withheld = false;
	if (status.st_size <= MAX_SOURCE_BYTES &&
	    files->bytes_read + status.st_size <= MAX_ALL_BYTES)
		read_lines(files, file, fd, status.st_size);
	close(fd);
	return file;
}

/* What one author may be shown, another may not. */
static const struct source_file *find_source(struct source_files *files, const char *path)
{
	char *key = xasprintf("%u %o %s", files->author->st_uid, files->author->st_mode, path);
	struct source_file *file = names_find(&files->known, key);

	if (!file) {
		file = read_source(files, path);
		names_add(&files->known, key, file);
	}
	free(key);
	return file;
}

const char *source_files_line(struct source_files *files, const struct source_frame *frame)
{
	bool is_whole = *frame->file == '/' || !frame->folder || *frame->folder != '/';
	char *path = is_whole ? xasprintf("%s", frame->file) :
				xasprintf("%s/%s", frame->folder, frame->file);
	const struct source_file *file = *path ? find_source(files, path) : NULL;

	free(path);
	if (file && file->is_withheld)
		return "(private, and not the binary's owner's; name its folder with --source)";
	return file && frame->line && frame->line <= file->count ? file->lines[frame->line - 1] :
								   "";
}
