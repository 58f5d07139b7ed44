/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The types and constants that DTrace's library gives a script. It may redefine any of them. */
#ifndef PROFCTL_D_LIBRARY_H
#define PROFCTL_D_LIBRARY_H

#include "d/type.h"

/* Returns NULL if the name is not a type. */
const struct type *library_type(const char *name);

/* Returns false if the name is not a constant. */
bool library_constant(const char *name, int *value);

#endif
