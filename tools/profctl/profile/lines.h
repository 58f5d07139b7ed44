/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What debug info adds to a profile. It is asked once for each frame that has samples. */
#ifndef PROFCTL_PROFILE_LINES_H
#define PROFCTL_PROFILE_LINES_H

#include "frames/module_files.h"
#include "profile/profile.h"

/*
 * Gives the samples new stacks, whose frames have their files and lines. Each inlined call is a
 * frame, or else its code counts for the line that it was inlined at.
 */
void lines_add(struct profile *profile, const struct module_files *files, bool shows_inlines);

#endif
