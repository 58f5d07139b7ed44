/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What debug info adds to a profile. It is asked once for each place that has samples. */
#ifndef PROFCTL_PROFILE_LINES_H
#define PROFCTL_PROFILE_LINES_H

#include "profile/binaries.h"
#include "profile/totals.h"

/* Gives the samples new stacks, in which each inlined call is a frame. */
void lines_expand_inlines(struct profile *profile, struct binaries *binaries);

/*
 * A row for each line of each function. Unless the profile has been expanded, inlined code counts
 * for the line that it was inlined at.
 */
void lines_init_totals(struct totals *totals, const struct profile *profile,
		       struct binaries *binaries);

#endif
