/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * A consumer's walks. Each is set for a file and not for a process, so a new process has it from
 * its first layout on.
 */
#ifndef DTP_WALKS_TABLE_H
#define DTP_WALKS_TABLE_H

#include "layouts/layouts.h"

struct dtp_walks;

/* Gives an ERR_PTR on failure. The layouts must outlast it. */
struct dtp_walks *dtp_walks_create(struct dtp_layouts *layouts);

/* No probe may fire by now. Takes NULL, and an ERR_PTR. */
void dtp_walks_destroy(struct dtp_walks *walks);

int dtp_walks_set(struct dtp_walks *walks, const struct dtp_set_walk *request);

/*
 * Probe context: takes the walks of the task, whose mm is the current one, and returns the size of
 * their sections.
 */
u32 dtp_walks_take(struct dtp_walks *walks, void *out, u32 room, struct task_struct *task,
		   struct pt_regs *regs);

#endif
