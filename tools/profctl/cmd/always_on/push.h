/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * A thread that pushes a folder's unsent files. Its only queue is the markers on the disk, so the
 * recorder never waits for it, and the next run goes on where this one stopped.
 */
#ifndef PROFCTL_CMD_ALWAYS_ON_PUSH_H
#define PROFCTL_CMD_ALWAYS_ON_PUSH_H

#include "cmd/always_on/archive.h"

struct pusher;

/* Call pusher_destroy() either way. */
must_check struct error *pusher_create(struct pusher **pusher, const struct flags *flags);
must_check struct error *pusher_start(struct pusher *pusher, const struct archive *archive);

/* A file has ended. */
void pusher_wake(struct pusher *pusher);

/* Takes NULL. Gives the files one last try of a few seconds, and tells how many are left. */
void pusher_destroy(struct pusher *pusher);

#endif
