// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "target/jit/file.h"

#include <byteswap.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/paths.h"
#include "base/units.h"

#define MAX_BYTES_READ (UINT64_C(1) << 30) /* over all rewrites */
#define WITNESS_BYTES 1024
#define MTIME_SLACK_NS (20 * NS_PER_MS) /* files are stamped by a clock that moves once a tick */

/* Some of what was read. If the file no longer has it there, the file has been rewritten. */
struct witness {
	char bytes[WITNESS_BYTES];
	size_t length;
};

struct jit_file {
	struct jit_code *code;
	struct stat seen; /* at the last update */
	uint64_t seen_time; /* what is not read yet was written after this */
	uint64_t offset, bytes_read;
	struct witness head, tail;
};

/* Whole seconds, since some filesystems keep no more. */
static bool is_older(const struct stat *status, const struct jit_owner *owner)
{
	int64_t started = (int64_t)owner->start_time + owner->wall_offset;

	return owner->start_time && status->st_mtime < started / (int64_t)NS_PER_SECOND;
}

static struct error *check(const char *path, uint32_t uid, int result, const struct stat *status)
{
	if (S_ISLNK(status->st_mode))
		return error_create("%s is refused: it is a symbolic link", path);
	if (result == -ENXIO)
		return error_create("%s is refused: it is not a regular file", path);
	if (result < 0)
		return error_from_errno(-result, "cannot open %s", path);
	if (status->st_uid && status->st_uid != uid)
		return error_create(
			"%s is refused: it belongs to uid %u, and the process to uid %u", path,
			status->st_uid, uid);
	if (status->st_nlink > 1)
		return error_create("%s is refused: it has other hard links", path);
	return NULL;
}

struct error *jit_file_open(int root_fd, const char *path, const struct jit_owner *owner, int *fd)
{
	struct stat status;
	int result = safe_open(root_fd, path, O_NOFOLLOW, &status);
	bool is_missing = status.st_mode ? S_ISREG(status.st_mode) && is_older(&status, owner) :
					   result == -ENOENT || result == -ENOTDIR;
	struct error *error = is_missing ? NULL : check(path, owner->uid, result, &status);

	*fd = is_missing || error ? -1 : result;
	if (*fd < 0 && result >= 0)
		close(result);
	return error;
}

struct jit_file *jit_file_create(enum jit_format format, uint64_t start_time)
{
	struct jit_file *file = xcalloc(1, sizeof(*file));

	file->code = jit_code_create(format, start_time, JIT_MAX_BYTES);
	return file;
}

void jit_file_destroy(struct jit_file *file)
{
	if (file)
		jit_code_destroy(file->code);
	free(file);
}

const struct jit_code *jit_file_code(const struct jit_file *file)
{
	return file->code;
}

static bool still_has(int fd, const struct witness *witness, uint64_t offset)
{
	char bytes[WITNESS_BYTES];

	return pread(fd, bytes, witness->length, offset) == (ssize_t)witness->length &&
	       !memcmp(bytes, witness->bytes, witness->length);
}

static bool has_only_grown(const struct jit_file *file, int fd, const struct stat *status)
{
	return status->st_ino == file->seen.st_ino && still_has(fd, &file->head, 0) &&
	       still_has(fd, &file->tail, file->offset - file->tail.length);
}

static void restart(struct jit_file *file)
{
	jit_code_restart(file->code);
	file->offset = file->head.length = file->tail.length = 0;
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

/* Returns false, and drops the names, if there is too much: the rest might override any of them. */
static bool read_rest(struct jit_file *file, int fd, const struct stat *status,
		      struct jit_period written)
{
	uint64_t size = status->st_size;
	char bytes[65536];
	ssize_t got;

	if (size > plausible_bytes(status) ||
	    (size > file->offset && file->bytes_read + (size - file->offset) > MAX_BYTES_READ)) {
		restart(file);
		return false;
	}
	while (file->offset < size &&
	       (got = pread(fd, bytes, MIN(sizeof(bytes), size - file->offset), file->offset)) >
		       0) {
		jit_code_take(file->code, bytes, got, written);
		keep_first(&file->head, bytes, got);
		keep_last(&file->tail, bytes, got);
		file->offset += got;
		file->bytes_read += got;
	}
	return true;
}

/* Narrows the period by the file's mtime, unless that is coarse or does not fit. */
static struct jit_period until_mtime(struct jit_period period, const struct stat *status,
				     int64_t wall_offset)
{
	uint64_t time = status->st_mtim.tv_sec * NS_PER_SECOND + status->st_mtim.tv_nsec -
			wall_offset + MTIME_SLACK_NS;

	if (status->st_mtim.tv_nsec && time > period.from && time < period.until)
		period.until = time;
	return period;
}

static bool is_unchanged(const struct stat *now, const struct stat *before)
{
	return now->st_ino == before->st_ino && now->st_size == before->st_size &&
	       now->st_mtim.tv_sec == before->st_mtim.tv_sec &&
	       now->st_mtim.tv_nsec == before->st_mtim.tv_nsec;
}

bool jit_file_update(struct jit_file *file, int fd, const struct clocks *clocks)
{
	const uint64_t before = clocks_now(clocks);
	struct stat status;

	if (fstat(fd, &status))
		return false;
	if (!is_unchanged(&status, &file->seen)) {
		struct jit_period written = { file->seen_time, clocks_now(clocks) };
		int64_t wall_offset = clocks_read(CLOCK_REALTIME) - written.until;

		if (!has_only_grown(file, fd, &status))
			restart(file);
		read_rest(file, fd, &status, until_mtime(written, &status, wall_offset));
		file->seen = status;
	}
	file->seen_time = before;
	return status.st_nlink;
}

struct error *jit_file_load(int fd, const struct jit_owner *owner, struct jit_code **code)
{
	struct jit_period written = { owner->start_time, UINT64_MAX };
	struct error *error = NULL;
	struct jit_file file = {};
	struct stat status;
	uint32_t magic = 0;

	*code = NULL;
	if (fstat(fd, &status) || pread(fd, &magic, sizeof(magic), 0) < 0)
		return error_from_errno(errno, "cannot read it");
	if (magic == bswap_32(JITDUMP_MAGIC))
		return error_create("it is a jitdump from a machine of the other byte order");
	if (is_older(&status, owner))
		return error_create("it was last written before the process started");
	/* A jitdump's own times must not be judged by the mtime of a copy. */
	if (magic != JITDUMP_MAGIC && owner->start_time)
		written = until_mtime(written, &status, owner->wall_offset);
	file.code = jit_code_create(magic == JITDUMP_MAGIC ? JIT_DUMP : JIT_PERF_MAP,
				    owner->start_time, JIT_MAX_BYTES);
	if (!read_rest(&file, fd, &status, written))
		error = error_create("it is over 1 GB, or mostly holes");
	else if (jit_code_has_impossible_times(file.code))
		error = error_create("it has records from before the process started");
	if (error)
		jit_code_destroy(file.code);
	else
		*code = file.code;
	return error;
}
