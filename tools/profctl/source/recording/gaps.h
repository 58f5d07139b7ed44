/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Stand-ins for what a lost chunk defined, so that the things after them keep their numbers. */
#ifndef PROFCTL_SOURCE_RECORDING_GAPS_H
#define PROFCTL_SOURCE_RECORDING_GAPS_H

#include "profile/profile.h"
#include "source/recording/format.h"

/* How many things the profile lacks to have those counts. */
size_t gaps_count(const struct profile *profile, const size_t counts[LIST_COUNT]);

/* Adds them. Returns false if no recording can have those counts. */
bool gaps_fill(struct profile *profile, const size_t counts[LIST_COUNT]);

/* Once all is read: those that no spare has replaced become [lost]. */
void gaps_mark(struct profile *profile);

#endif
