/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Keeps a costly job that may be wanted at any moment to a small share of the time. */
#ifndef PROFCTL_BASE_PACER_H
#define PROFCTL_BASE_PACER_H

#include <stdbool.h>
#include <stdint.h>

/* A zeroed one allows the job at once. All times are in nanoseconds. */
struct pacer {
	uint64_t next; /* not before this */
	uint64_t paid_until; /* when the runs so far will have been within their share */
};

static inline bool pacer_allows(const struct pacer *pacer, uint64_t now)
{
	return now >= pacer->next;
}

void pacer_charge(struct pacer *pacer, uint64_t now, uint64_t cost);

#endif
