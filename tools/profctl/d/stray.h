/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Characters that D has no use for. Web pages and word processors put in some that look right. */
#ifndef PROFCTL_D_STRAY_H
#define PROFCTL_D_STRAY_H

#include "d/lexer.h"

never_returns void stray_reject(const struct lexer *lexer, const char *character);

/* Does nothing unless the character is invisible, or passes for one of D's own. */
void stray_reject_look_alike(const struct lexer *lexer, const char *character);

#endif
