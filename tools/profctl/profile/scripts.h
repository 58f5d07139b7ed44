/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* How reports show the frames of interpreted programs. */
#ifndef PROFCTL_PROFILE_SCRIPTS_H
#define PROFCTL_PROFILE_SCRIPTS_H

#include "frames/store.h"

/*
 * The same stack without the internals of its runtime, if it has any of the program's own frames.
 * Those are the runtime's own code, the code that it generates, and its calls of the C library,
 * unless the sample is in the kernel below them.
 */
uint32_t scripts_hide_internals(void *store, uint32_t stack);

/*
 * Gives source files of one base name enough of their paths to differ, and functions of one name in
 * one file their first lines. Returns whether the store has any such frames at all.
 */
bool scripts_tell_apart(struct store *store);

#endif
