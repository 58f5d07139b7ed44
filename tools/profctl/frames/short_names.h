/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Long C++ and Rust names, made short enough to read. */
#ifndef PROFCTL_FRAMES_SHORT_NAMES_H
#define PROFCTL_FRAMES_SHORT_NAMES_H

#include "frames/store.h"

/*
 * Sets the functions' short names. In all these stores together, two are then shown alike only if
 * their whole names are the same.
 */
void short_names_set(struct store *const *stores, size_t count);

#endif
