/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Turns requests into layouts, without ever waiting long for the target's mmap lock. */
#ifndef DTP_LAYOUTS_REQUESTS_H
#define DTP_LAYOUTS_REQUESTS_H

#include "layouts/mm_table.h"

/*
 * Tries each open request once. If one that was opened by that time is still open, returns how many
 * nanoseconds to wait before calling again, and otherwise 0.
 */
u64 dtp_requests_serve(struct dtp_mm_table *table, u64 opened_by);

/* Closes every request unserved, when the consumer goes. */
void dtp_requests_cancel(struct dtp_mm_table *table);

#endif
