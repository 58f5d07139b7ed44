// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "cmd/always_on/archive.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/paths.h"
#include "cmd/record_file.h"
#include "target/clocks.h"

/* Others may move files in or out, but the folder can have thousands to look at. */
#define RESCAN_NS (10 * NS_PER_SECOND)

static uint64_t bytes_on_disk(const struct stat *status)
{
	return roundup((uint64_t)status->st_size, BLOCK_BYTES);
}

static void forget_files(struct archive *archive)
{
	while (archive->file_count)
		free(archive->files[--archive->file_count].name);
	archive->bytes = 0;
}

static void add_file(struct archive *archive, struct archived_file file)
{
	ARRAY_APPEND(archive, file, file);
	archive->bytes += file.bytes;
}

static void add_if_own(struct archive *archive, const char *text)
{
	struct rotated_name name;
	struct stat status;

	if (!rotated_name_parse(&name, text) || strcmp(name.host.text, archive->host.text) != 0 ||
	    fstatat(archive->folder, text, &status, AT_SYMLINK_NOFOLLOW) ||
	    !S_ISREG(status.st_mode))
		return;
	add_file(archive,
		 (struct archived_file){
			 xstrdup(text), MAX(name.start, (int64_t)(status.st_mtime * NS_PER_SECOND)),
			 bytes_on_disk(&status) });
}

static struct error *scan(struct archive *archive)
{
	struct listing listing;
	struct error *error = listing_init(&listing, archive->folder);

	if (!error)
		forget_files(archive);
	for (size_t i = 0; i < listing.name_count; i++)
		add_if_own(archive, listing.names[i]);
	listing_deinit(&listing);
	archive->scanned_at = clocks_read(CLOCK_MONOTONIC);
	return error;
}

static struct error *open_folder(struct archive *archive)
{
	const char *path = archive->flags->output;
	bool is_new = access(path, F_OK);
	int fd;
	struct error *error = own_path_open(path, O_RDONLY | O_DIRECTORY | O_CREAT, 0700, &fd);

	if (error)
		return error_wrap(error, "cannot use it as a folder");
	if (is_new)
		record_file_hand_over(path);
	if (flock(fd, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK) {
		close(fd);
		return error_create("another profctl is recording to it");
	}
	if (archive->folder < 0) {
		archive->folder = fd;
	} else {
		dup3(fd, archive->folder, O_CLOEXEC);
		close(fd);
	}
	return scan(archive);
}

struct error *archive_init(struct archive *archive, const struct flags *flags, const char *host,
			   struct notifier notifier)
{
	*archive = (struct archive){ flags, notifier, host_label(host), .folder = -1, .fd = -1 };
	return open_folder(archive);
}

void archive_deinit(struct archive *archive)
{
	forget_files(archive);
	free(archive->files);
	if (archive->folder >= 0)
		close(archive->folder);
}

static char *marker_of(const char *name)
{
	return xasprintf(".%s" UNSENT_SUFFIX, name);
}

bool archive_mark_as_sent(int folder, const char *name)
{
	char *marker = marker_of(name);
	bool was_unsent = !unlinkat(folder, marker, 0);

	free(marker);
	return was_unsent;
}

/* Returns whether it had yet to be pushed. The pusher would take a lone marker away. */
static bool remove_file(const struct archive *archive, const char *name)
{
	bool was_unsent = archive_mark_as_sent(archive->folder, name);

	unlinkat(archive->folder, name, 0);
	return was_unsent;
}

/* A recorder that was killed at once, or found the disk full, leaves less than the magic. */
static bool is_our_recording(const struct archive *archive, const char *name)
{
	char start[sizeof(RECORDING_MAGIC) - 1];
	struct stat status;
	int fd = safe_open(archive->folder, name, O_NOFOLLOW, &status);
	ssize_t length;

	if (fd < 0)
		return false;
	length = read(fd, start, sizeof(start));
	close(fd);
	return length >= 0 && !memcmp(start, RECORDING_MAGIC, length);
}

static void delete_oldest(struct archive *archive)
{
	struct archived_file oldest = archive->files[0];

	memmove(archive->files, archive->files + 1, --archive->file_count * sizeof(oldest));
	archive->bytes -= oldest.bytes;
	if (is_our_recording(archive, oldest.name) && remove_file(archive, oldest.name))
		notice(&archive->notifier,
		       "%s aged out before it could be pushed (%" PRIu64 " so far)", oldest.name,
		       ++archive->aged_out);
	free(oldest.name);
}

void archive_prune(struct archive *archive, int64_t now, uint64_t more_bytes)
{
	const struct flags *flags = archive->flags;

	more_bytes += archive_growing_bytes(archive);
	while (archive->file_count &&
	       ((flags->keep_ns && archive->files->end < now - (int64_t)flags->keep_ns) ||
		(flags->max_bytes && archive->bytes + more_bytes > flags->max_bytes))) {
		archive->bytes_when_full -= MIN(archive->bytes_when_full, archive->files->bytes);
		delete_oldest(archive);
	}
}

/* If another program is filling the disk, it would take all that we gave up. So half stays. */
bool archive_make_room(void *context)
{
	struct archive *archive = context;

	if (!archive->file_count || !(archive->flags->keep_ns || archive->flags->max_bytes))
		return false;
	if (!archive->bytes_when_full)
		notice(&archive->notifier, "the disk is full; deleting the oldest files early");
	archive->bytes_when_full = MAX(archive->bytes_when_full, archive->bytes);
	if (archive->bytes - archive->files->bytes < archive->bytes_when_full / 2)
		return false;
	delete_oldest(archive);
	return true;
}

/* Returns a descriptor, or a negative errno value. */
static int create(struct archive *archive, const char *name)
{
	int fd, code;

	do {
		fd = openat(archive->folder, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
		code = errno;
	} while (fd < 0 && is_lack_of_room(code) && archive_make_room(archive));
	if (fd < 0)
		return -code;
	record_file_hand_over_fd(fd);
	return fd;
}

static struct error *mark_as_unsent(struct archive *archive)
{
	char *marker = marker_of(archive->name);
	int fd = create(archive, marker);

	free(marker);
	if (fd < 0)
		return error_from_errno(-fd, "cannot create a file");
	close(fd);
	return NULL;
}

static struct error *refresh(struct archive *archive)
{
	struct stat status;

	if (!fstat(archive->folder, &status) && !status.st_nlink)
		return open_folder(archive);
	if (clocks_read(CLOCK_MONOTONIC) - archive->scanned_at >= RESCAN_NS)
		error_destroy(scan(archive));
	return NULL;
}

struct error *archive_begin_file(struct archive *archive, int64_t start, uint32_t *series)
{
	struct error *error = refresh(archive);
	int fd = -EEXIST;

	if (error)
		return error;
	for (; fd == -EEXIST; *series += fd == -EEXIST) {
		free(archive->name);
		archive->name =
			rotated_name_text(&(struct rotated_name){ archive->host, start, *series });
		fd = create(archive, archive->name);
	}
	if (fd < 0)
		return error_from_errno(-fd, "cannot create a file");
	archive->fd = fd;
	flock(fd, LOCK_EX | LOCK_NB);
	return archive->flags->push_url ? mark_as_unsent(archive) : NULL;
}

uint64_t archive_growing_bytes(const struct archive *archive)
{
	struct stat status;

	return fstat(archive->fd, &status) ? 0 : bytes_on_disk(&status);
}

void archive_end_file(struct archive *archive, int64_t end)
{
	add_file(archive,
		 (struct archived_file){ archive->name, end, archive_growing_bytes(archive) });
	close(archive->fd);
	archive->fd = -1;
	archive->name = NULL;
}

void archive_discard_file(struct archive *archive)
{
	if (archive->fd >= 0) {
		remove_file(archive, archive->name);
		close(archive->fd);
	}
	free(archive->name);
	archive->fd = -1;
	archive->name = NULL;
}
