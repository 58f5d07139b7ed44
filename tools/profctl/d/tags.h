/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The tags by which DTrace names its errors and drops, under -x errtags and -x droptags. */
#ifndef PROFCTL_D_TAGS_H
#define PROFCTL_D_TAGS_H

#include "d/compiler.h"

/* The cause of a compile error, with its tag before it if the options ask for that. */
const char *tags_mark_error(struct compiler *compiler, const char *why);

/* What goes before a notice: "[TAG] " for a drop if the options ask for that, or else "". */
const char *tags_for_notice(const struct options *options, const char *message);

#endif
