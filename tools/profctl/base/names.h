/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Pointers by name. */
#ifndef PROFCTL_BASE_NAMES_H
#define PROFCTL_BASE_NAMES_H

#include "base/table.h"

struct names {
	struct table table;
};

void names_init(struct names *names);
void names_deinit(struct names *names);

/* Returns NULL for a name that was never added. */
void *names_find(const struct names *names, const char *name);
void names_add(struct names *names, const char *name, void *item);

#endif
