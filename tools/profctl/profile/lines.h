/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What the places of its frames add to a profile: source lines, and inlined calls. */
#ifndef PROFCTL_PROFILE_LINES_H
#define PROFCTL_PROFILE_LINES_H

#include "profile/profile.h"

/*
 * Gives the frames their files and lines. Each inlined call becomes a frame, in
 * new stacks, or else its code counts for the line that it was inlined at.
 */
void lines_add(struct profile *profile, bool shows_inlines);

#endif
