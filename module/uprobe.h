/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The source that fires at sites in user programs. A site's handler runs in the task that reached
 * it, and may sleep until it begins its record; from there on it is in probe context.
 *
 * Registering takes the mmap lock of every process that has the file, and waits for handlers. So it
 * is never done under the consumer's lock: sites stay until the close, and arming is only a flag.
 */
#ifndef DTP_UPROBE_H
#define DTP_UPROBE_H

#include "probe.h"

extern const struct dtp_source dtp_uprobe_source;

/* Needs no lock. Reads user memory. */
int dtp_uprobe_add_site(struct dtp_probe *probe, struct dtp_add_site *request);

#endif
