/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What a probe can break: mostly a return probe, which replaces the real return address. */
#ifndef PROFCTL_POINTS_HAZARDS_H
#define PROFCTL_POINTS_HAZARDS_H

#include "points/linkage.h"

/* These give the reason, or NULL. */
const char *hazard_of_file(const struct linkage *linkage);
const char *hazard_of_function(const char *symbol);

/* Whether the name is that of code which starts with no return address of its own. */
bool is_never_called(const char *symbol);

#endif
