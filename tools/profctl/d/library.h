/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The names that a script can use without declaring them: the types and constants of DTrace's
 * library, which it may redefine, and the words that profctl knows only well enough to refuse by
 * name.
 */
#ifndef PROFCTL_D_LIBRARY_H
#define PROFCTL_D_LIBRARY_H

#include "base/text.h"
#include "d/compiler.h"
#include "d/node.h"

/* Returns NULL if the name is not a type. */
const struct type *library_type(const char *name);

/* Returns false if the name is not a constant. */
bool library_constant(const char *name, int *value);

/* Each returns if the name is none of them. */
void unsupported_keyword(struct compiler *compiler, struct location at, const char *name);
void unsupported_builtin(struct compiler *compiler, struct location at, const char *name);

#endif
