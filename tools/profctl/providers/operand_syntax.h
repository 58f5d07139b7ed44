/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What the machines' parsers of operands share. */
#ifndef PROFCTL_PROVIDERS_OPERAND_SYNTAX_H
#define PROFCTL_PROVIDERS_OPERAND_SYNTAX_H

#include "providers/operand.h"

struct operand {
	const struct operand_site *site;
	const char *at; /* what is left of its text */
	struct point_argument *argument; /* comes with its size and sign */
	const char *problem; /* the first; NULL for mere bad syntax */
	char symbol[MAX_LINKED_NAME]; /* the one that it names, or empty */
	char modifier[16]; /* what followed that symbol's @ */
	bool blames_symbol;
};

/* Each of these skips spaces, and moves on only if it returns true. */
bool operand_take(struct operand *operand, const char *text);
bool operand_take_word(struct operand *operand, const char *word);
bool operand_take_number(struct operand *operand, uint64_t *number);

/* Numbers, added to the fetch's offset, and at most one symbol. False for bad syntax. */
bool operand_take_sum(struct operand *operand);

/* Adds what the symbol stands for to the fetch's offset. */
bool operand_add_symbol(struct operand *operand, enum reference reference);

/* Returns false. */
bool operand_refuse(struct operand *operand, const char *problem);

/* The value is in a register of this many bytes. */
void operand_set_register(struct operand *operand, uint8_t reg, uint8_t bytes);

bool operand_parse_x86_64(struct operand *operand);
bool operand_parse_arm64(struct operand *operand);

#endif
