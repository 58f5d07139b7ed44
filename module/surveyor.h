/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * A thread on each CPU that takes layouts, there only while some consumer wants them. It has the
 * lowest real-time priority, so that it runs before a short-lived process can exit.
 */
#ifndef DTP_SURVEYOR_H
#define DTP_SURVEYOR_H

struct dtp_spaces;

/* Both take the CPU hotplug lock. After removing, no thread is at work on those spaces. */
int dtp_surveyor_add(struct dtp_spaces *spaces);
void dtp_surveyor_remove(struct dtp_spaces *spaces);

/* Probe context: wakes this CPU's thread. */
void dtp_surveyor_wake(void);

#endif
