/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* A site's arguments, on their way to the module and back. */
#ifndef PROFCTL_PROVIDERS_HIT_H
#define PROFCTL_PROVIDERS_HIT_H

#include "providers/catalog.h"
#include "source/event.h"

/* Fetch N is for argument N. Returns how many there are. */
uint32_t hit_plan_fetches(const struct site *site, struct dtp_fetch fetches[DTP_MAX_FETCHES]);

/* Both are for a sample that record_decode() has accepted, and fail if it is damaged. */
const struct dtp_hit *hit_find(const struct dtp_record *record);
bool hit_decode(struct hit *hit, const struct site *site, const struct dtp_hit *raw,
		const struct dtp_record *record);

#endif
