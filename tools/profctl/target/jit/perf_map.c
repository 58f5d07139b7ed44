// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "target/jit/perf_map.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/paths.h"
#include "target/jit/perf_lines.h"

#define MAX_BYTES_READ (UINT64_C(1) << 30) /* over all rewrites */
#define WITNESS_BYTES 1024

/* Some of what was read. If the file no longer has it there, the file has been rewritten. */
struct witness {
	char bytes[WITNESS_BYTES];
	size_t length;
};

struct perf_map {
	struct perf_map_owner owner;
	char path[32];
	int fd;
	struct stat seen; /* at the last update */
	uint64_t offset, bytes_read;
	struct witness head, tail;
	struct perf_lines
		*lines; /* NULL until there is a file, as for most processes there is none */
};

struct perf_map *perf_map_create(const struct perf_map_owner *owner)
{
	struct perf_map *map = xcalloc(1, sizeof(*map));

	map->owner = *owner;
	map->fd = -1;
	snprintf(map->path, sizeof(map->path), "/tmp/perf-%u.map", owner->own_pid);
	return map;
}

void perf_map_destroy(struct perf_map *map)
{
	if (!map)
		return;
	perf_map_close(map);
	if (map->lines)
		perf_lines_deinit(map->lines);
	free(map->lines);
	free(map);
}

static bool is_missing(const struct perf_map *map, int result, const struct stat *status)
{
	if (!status->st_mode)
		return result == -ENOENT || result == -ENOTDIR;
	return S_ISREG(status->st_mode) && status->st_mtime < map->owner.started;
}

static struct error *check(const struct perf_map *map, int result, const struct stat *status)
{
	if (S_ISLNK(status->st_mode))
		return error_create("%s is refused: it is a symbolic link", map->path);
	if (result == -ENXIO)
		return error_create("%s is refused: it is not a regular file", map->path);
	if (result < 0)
		return error_from_errno(-result, "cannot open %s", map->path);
	if (status->st_uid && status->st_uid != map->owner.uid)
		return error_create(
			"%s is refused: it belongs to uid %u, and the process to uid %u", map->path,
			status->st_uid, map->owner.uid);
	if (status->st_nlink > 1)
		return error_create("%s is refused: it has other hard links", map->path);
	return NULL;
}

struct error *perf_map_open(struct perf_map *map, int root_fd)
{
	struct error *error = NULL;
	struct stat status;
	int fd;

	if (perf_map_is_open(map))
		return NULL;
	fd = safe_open(root_fd, map->path, O_NOFOLLOW, &status);
	if (is_missing(map, fd, &status) || (error = check(map, fd, &status))) {
		if (fd >= 0)
			close(fd);
		return error;
	}
	map->fd = fd;
	map->lines = map->lines ?: xcalloc(1, sizeof(*map->lines));
	return NULL;
}

bool perf_map_is_open(const struct perf_map *map)
{
	return map->fd >= 0;
}

void perf_map_close(struct perf_map *map)
{
	if (perf_map_is_open(map))
		close(map->fd);
	map->fd = -1;
}

static bool still_has(const struct perf_map *map, const struct witness *witness, uint64_t offset)
{
	char bytes[WITNESS_BYTES];

	return pread(map->fd, bytes, witness->length, offset) == (ssize_t)witness->length &&
	       !memcmp(bytes, witness->bytes, witness->length);
}

static bool has_only_grown(const struct perf_map *map, const struct stat *status)
{
	return status->st_ino == map->seen.st_ino && still_has(map, &map->head, 0) &&
	       still_has(map, &map->tail, map->offset - map->tail.length);
}

static void restart(struct perf_map *map)
{
	perf_lines_restart(map->lines);
	map->offset = map->head.length = map->tail.length = 0;
}

static void keep_first(struct witness *witness, const char *bytes, size_t length)
{
	size_t room = WITNESS_BYTES - witness->length, taken = length < room ? length : room;

	memcpy(witness->bytes + witness->length, bytes, taken);
	witness->length += taken;
}

static void keep_last(struct witness *witness, const char *bytes, size_t length)
{
	size_t taken = length < WITNESS_BYTES ? length : WITNESS_BYTES;
	size_t room = WITNESS_BYTES - taken, kept = witness->length < room ? witness->length : room;

	memmove(witness->bytes, witness->bytes + witness->length - kept, kept);
	memcpy(witness->bytes + kept, bytes + length - taken, taken);
	witness->length = kept + taken;
}

static void read_rest(struct perf_map *map, const struct stat *status)
{
	uint64_t size = status->st_size;
	char bytes[65536];
	ssize_t got;

	/* What cannot be read might override any of the names. */
	if (size > plausible_bytes(status) ||
	    (size > map->offset && map->bytes_read + (size - map->offset) > MAX_BYTES_READ)) {
		restart(map);
		return;
	}
	while (map->offset < size &&
	       (got = pread(map->fd, bytes, sizeof(bytes), map->offset)) > 0) {
		perf_lines_take(map->lines, bytes, got);
		keep_first(&map->head, bytes, got);
		keep_last(&map->tail, bytes, got);
		map->offset += got;
		map->bytes_read += got;
	}
}

static bool is_unchanged(const struct stat *now, const struct stat *before)
{
	return now->st_ino == before->st_ino && now->st_size == before->st_size &&
	       now->st_mtim.tv_sec == before->st_mtim.tv_sec &&
	       now->st_mtim.tv_nsec == before->st_mtim.tv_nsec;
}

void perf_map_update(struct perf_map *map)
{
	struct stat status;

	if (!perf_map_is_open(map) || fstat(map->fd, &status))
		return;
	if (!is_unchanged(&status, &map->seen)) {
		if (!has_only_grown(map, &status))
			restart(map);
		read_rest(map, &status);
		map->seen = status;
	}
	/* Another file may have taken its place, which perf_map_open() will find. */
	if (!status.st_nlink)
		perf_map_close(map);
}

uint32_t perf_map_find(struct perf_map *map, uint64_t address)
{
	return map->lines ? spans_find(&map->lines->spans, address) : 0;
}

struct function_symbol perf_map_line(const struct perf_map *map, uint32_t line)
{
	if (!map->lines || !line || line > map->lines->count)
		return (struct function_symbol){};
	return map->lines->items[line - 1];
}
