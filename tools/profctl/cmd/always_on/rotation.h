/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Cuts one stream of events into files. Sampling never stops for that, so each event is in exactly
 * one. While no file can be written, events are counted, and the next file has them as lost time.
 */
#ifndef PROFCTL_CMD_ALWAYS_ON_ROTATION_H
#define PROFCTL_CMD_ALWAYS_ON_ROTATION_H

#include "base/notice.h"
#include "cmd/options.h"
#include "source/recording/write.h"

struct rotation;

/* Checks what --push needs, and takes the folder. Call rotation_destroy() either way. */
must_check struct error *rotation_create(struct rotation **rotation, const struct flags *flags,
					 struct recording_writer *writer, struct notifier notifier);

/* Takes NULL. It gives the last files a few seconds to be pushed. */
void rotation_destroy(struct rotation *rotation);

/* The source is the device. These stand in for the writer's own functions. */
must_check struct error *rotation_begin(struct rotation *rotation, struct event_source *source,
					const struct run *run);
void rotation_add(struct rotation *rotation, const struct event *event);
void rotation_flush(struct rotation *rotation, uint64_t time);
must_check struct error *rotation_finish(struct rotation *rotation, uint64_t time);

/* Begins the next file if that is due. It may feed the sink first. */
must_check struct error *rotation_turn(struct rotation *rotation, const struct sink *sink);

/* Of all the folder's own files. */
uint64_t rotation_bytes(const struct rotation *rotation);

#endif
