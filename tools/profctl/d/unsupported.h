/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The words of D that profctl knows only well enough to name them in an error. */
#ifndef PROFCTL_D_UNSUPPORTED_H
#define PROFCTL_D_UNSUPPORTED_H

#include "d/compiler.h"

/* The words have a space between each. */
bool has_word(const char *words, const char *name);

/* Each returns if the name is none of them. */
void unsupported_keyword(struct compiler *compiler, struct location at, const char *name);
void unsupported_builtin(struct compiler *compiler, struct location at, const char *name);

#endif
