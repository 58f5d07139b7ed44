/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The folder that a recorder rotates its files in, and the limits on their age and size. Its own
 * files are the recordings there that have the names of this host's rotated files, from any run.
 */
#ifndef PROFCTL_CMD_ALWAYS_ON_ARCHIVE_H
#define PROFCTL_CMD_ALWAYS_ON_ARCHIVE_H

#include "base/notice.h"
#include "cmd/options.h"
#include "source/recording/folder.h"

/* While NAME has yet to be pushed, an empty file beside it has the name .NAME.unsent. */
#define UNSENT_SUFFIX ".unsent"

/* Each file counts as a whole number of these. */
#define BLOCK_BYTES UINT64_C(4096)

struct archived_file {
	char *name;
	int64_t end; /* since 1970 */
	uint64_t bytes;
};

struct archive {
	const struct flags *flags;
	struct notifier notifier;
	struct host_label host;
	int folder; /* it keeps its number, even if the folder has to be made again */
	int fd; /* of the growing file, which is locked; or -1 */
	char *name; /* of that */
	ARRAY(struct archived_file, file); /* the others, the oldest first */
	uint64_t bytes; /* of those */
	uint64_t bytes_when_full; /* the most that they had when the disk was full */
	uint64_t scanned_at;
	uint64_t aged_out; /* files that were deleted before they could be pushed */
};

/* Makes the folder if need be, and locks it. Call archive_deinit() either way. */
must_check struct error *archive_init(struct archive *archive, const struct flags *flags,
				      const char *host, struct notifier notifier);
void archive_deinit(struct archive *archive);

/* Makes the growing file. If the name is taken, it changes the series. */
must_check struct error *archive_begin_file(struct archive *archive, int64_t start,
					    uint32_t *series);
void archive_end_file(struct archive *archive, int64_t end);

/* Removes the growing file, if there is one. */
void archive_discard_file(struct archive *archive);

uint64_t archive_growing_bytes(const struct archive *archive);

/* Deletes what is too old by now, and what leaves too little room for so many more bytes. */
void archive_prune(struct archive *archive, int64_t now, uint64_t more_bytes);

/* For a full disk: deletes the oldest file, or returns false if none can be spared. */
bool archive_make_room(void *archive);

/* Any thread may call this. Returns whether the file was marked as unsent. */
bool archive_mark_as_sent(int folder, const char *name);

#endif
