/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Removes the entries of processes that have gone, four times a second. When memory is short, it
 * also removes those that were not sampled since it last looked.
 */
#ifndef DTP_LAYOUTS_REAPER_H
#define DTP_LAYOUTS_REAPER_H

#include "layouts/mm_table.h"

void dtp_reaper_init(struct dtp_mm_table *table);

/* Under table->mutex: from now on the reaper looks at this entry. */
void dtp_reaper_add(struct dtp_mm_table *table, struct dtp_mm_entry *entry);

/* Removes every entry. No request is open, and none will be. */
void dtp_reaper_deinit(struct dtp_mm_table *table);

#endif
