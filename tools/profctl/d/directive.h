/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Lines that start with '#': pragmas, line markers and the like. */
#ifndef PROFCTL_D_DIRECTIVE_H
#define PROFCTL_D_DIRECTIVE_H

#include "d/lexer.h"

/* Whether the byte is a '#' with only blanks before it on its line. */
bool directive_starts(const struct lexer *lexer, const char *byte);

/* Takes the lexer from the '#' to the end of its line. Reading one twice does no harm. */
void directive_read(struct lexer *lexer);

#endif
