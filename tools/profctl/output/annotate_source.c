// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "output/annotate_source.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "object/safe_open.h"

#define MAX_SOURCE_BYTES (64 << 20)
#define MAX_LINE_BYTES 200

struct source_file {
	const char **lines;
	size_t count;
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

static FILE *open_below(const char *folder, const char *tail)
{
	char *path = xasprintf("%s/%s", folder, tail);
	struct stat status;
	int fd = safe_open(OWN_ROOT, path, 0, &status);
	FILE *in = fd >= 0 && status.st_size <= MAX_SOURCE_BYTES ? fdopen(fd, "r") : NULL;

	if (fd >= 0 && !in)
		close(fd);
	free(path);
	return in;
}

static FILE *open_source(const char *folder, const char *path)
{
	FILE *in = NULL;

	for (const char *tail = path; folder && tail && !in; tail = strchr(tail + 1, '/'))
		in = open_below(folder, tail);
	return in ?: open_below(*path == '/' ? "" : ".", path);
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

static struct source_file *read_source(struct source_files *files, const char *path)
{
	struct source_file *file = arena_alloc(&files->arena, sizeof(*file));
	FILE *in = open_source(files->folder, path);
	char *line = NULL;
	size_t size = 0;

	while (in && getline(&line, &size, in) > 0)
		*arena_append(&files->arena, file->lines, file->count) =
			keep_line(&files->arena, line);
	if (in)
		fclose(in);
	free(line);
	names_add(&files->known, path, file);
	return file;
}

const char *source_files_line(struct source_files *files, const struct source_frame *frame)
{
	bool is_whole = *frame->file == '/' || !frame->folder || *frame->folder != '/';
	char *path = is_whole ? xasprintf("%s", frame->file) :
				xasprintf("%s/%s", frame->folder, frame->file);
	const struct source_file *file = !*path				 ? NULL :
					 names_find(&files->known, path) ?:
									   read_source(files, path);

	free(path);
	return file && frame->line && frame->line <= file->count ? file->lines[frame->line - 1] :
								   "";
}
