/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Integer, character and string constants, as C spells them. */
#ifndef PROFCTL_D_LITERAL_H
#define PROFCTL_D_LITERAL_H

#include "d/lexer.h"

/* Parses all of the text. Returns NULL, or what is wrong, worded to follow the text. */
const char *literal_integer(const char *text, uint64_t *value, struct type *type);

/* The lexer is at the opening quote. */
void literal_read_string(struct lexer *lexer, struct token *token);
void literal_read_character(struct lexer *lexer, struct token *token);

#endif
