/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * A scan reads the executable VMAs of an mm into a layout, in order of address. It works in slices
 * of about 50 us, and the caller drops the mmap lock between them.
 *
 * There are two kinds. A walk visits every VMA, and a process may have a million. So as a rule a
 * scan only looks up the ranges of the last layout, the sampled PC and the addresses in the VMA
 * log. Comparing the total with mm->exec_vm tells whether that missed any code.
 */
#ifndef DTP_LAYOUTS_SCAN_H
#define DTP_LAYOUTS_SCAN_H

#include "layouts/mm_table.h"

struct dtp_scan {
	struct dtp_layout_queue *queue;
	struct dtp_mm_entry *entry;
	struct dtp_queued_layout *layout; /* so far; its code map is entry->draft */
	unsigned long cursor; /* everything below this address has been read */
	unsigned long exec_vm; /* so far, to compare with mm->exec_vm */
	u64 since, changes; /* a VMA that was changed between these two counts is left out */
	u64 cost_ns;
	unsigned int slices; /* so far */
	unsigned int steps; /* in this slice */
	bool has_writable; /* it found writable code, which exec_vm leaves out */
	bool walks; /* it visits every VMA */
	bool cut_short; /* the walk has taken too long, so the rest is looked up */
	bool stale; /* the result may not be the code that the request's samples ran in */
	bool omits; /* it left out code that later samples of the request may have run in */
	bool published;
	u32 next_known, next_hint, hint_count; /* next_known indexes the last code map */
	unsigned long hints[1 + DTP_LOGGED_CHANGES + 3 * DTP_HINTS]; /* in order */
};

/* Under the mmap lock. It sets entry->scan, unless there is no memory even for that. */
int dtp_scan_begin(struct dtp_layout_queue *queue, struct dtp_mm_entry *entry, bool walks,
		   u64 since);

/* Under the mmap lock. Does one slice, and returns 0 if that was the last, -EAGAIN or -ENOMEM. */
int dtp_scan_continue(struct dtp_scan *scan, u64 changes);

/*
 * Frees the entry's scan if it has one, with its layout and draft unless those were published.
 * Not under the mmap lock, since dropping a path can enter its filesystem.
 */
void dtp_scan_end(struct dtp_mm_entry *entry);

#endif
