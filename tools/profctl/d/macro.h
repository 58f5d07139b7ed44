/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Macro variables: $1, $$1, $target and the like. */
#ifndef PROFCTL_D_MACRO_H
#define PROFCTL_D_MACRO_H

#include "d/lexer.h"

/* The lexer is at the dollar sign. */
void macro_read(struct lexer *lexer, struct token *token);

/* Reads up to end, and returns that text with its macros replaced by theirs. */
const char *macro_read_text(struct lexer *lexer, const char *end);

/* Fails if an argument that was not given has been used so far, unless defaultargs is set. */
void macro_reject_missing(struct compiler *compiler);

/* Call once all has been parsed. It rejects missing arguments too. */
void macro_reject_extraneous(struct compiler *compiler);

#endif
