/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Who runs the surveys. Each CPU has a thread, there only while some consumer wants layouts. It has
 * the lowest real-time priority, so that it runs before a short-lived process can exit. Where it
 * could not preempt the sampled task, a worker on any CPU stands in.
 */
#ifndef DTP_SURVEYOR_H
#define DTP_SURVEYOR_H

#include <linux/types.h>

struct dtp_spaces;

/* After removing, nobody is at work on those spaces. */
int dtp_surveyor_add(struct dtp_spaces *spaces);
void dtp_surveyor_remove(struct dtp_spaces *spaces);

/* Returns when each ticket issued so far has been served or given up. */
void dtp_surveyor_settle(struct dtp_spaces *spaces);

/* Probe context. */
bool dtp_surveyor_would_preempt(void);
void dtp_surveyor_wake(struct dtp_spaces *spaces);

#endif
