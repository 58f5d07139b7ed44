/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Samples the waits that have not ended, so that a thread which never wakes is seen too. A worker
 * borrows each thread's mm, and then takes the same capture as an interrupt would. The thread is
 * not woken, and nothing of it is paged in.
 */
#ifndef DTP_PROVIDERS_WALL_COLLECT_H
#define DTP_PROVIDERS_WALL_COLLECT_H

#include "providers/wall/wall.h"

/* Sleeps until it is done, or the caller is killed. It does nothing while the probe is stopped. */
int dtp_wall_collect(struct dtp_wall *wall, struct dtp_collect *request);

#endif
