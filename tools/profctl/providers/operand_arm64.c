// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A constant, a register, or [base, offset]. clang writes # before a number, and gcc seldom does.
 */
#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "providers/operand_syntax.h"

#define GENERAL_REGISTERS 31
#define SP 31
#define MAX_SHIFT 4
#define LOW_12_BITS 0xfff

/* The letter is x or w. Returns DTP_REG(), or 0. */
static uint8_t take_numbered(struct operand *operand, char letter)
{
	char name[16];

	for (int i = 0; i < GENERAL_REGISTERS; i++) {
		snprintf(name, sizeof(name), "%c%d", letter, i);
		if (operand_take_word(operand, name))
			return DTP_REG(i);
	}
	return 0;
}

static uint8_t take_base(struct operand *operand)
{
	return operand_take_word(operand, "sp") ? DTP_REG(SP) : take_numbered(operand, 'x');
}

static bool take_constant(struct operand *operand)
{
	operand_take(operand, "#");
	return operand_take_sum(operand) && !*operand->symbol;
}

/* The base holds the symbol's page. Loading a file moves it by whole pages. */
static bool take_low_bits(struct operand *operand, enum reference reference)
{
	if (!operand_take_sum(operand) || !*operand->symbol || *operand->modifier ||
	    !operand_add_symbol(operand, reference))
		return false;
	operand->argument->fetch.offset &= LOW_12_BITS;
	return true;
}

static bool take_shift(struct operand *operand, bool is_needed)
{
	uint64_t shift = 0;

	is_needed |= operand_take(operand, "#");
	if ((!operand_take_number(operand, &shift) && is_needed) || shift > MAX_SHIFT)
		return false;
	operand->argument->fetch.shift = shift;
	return true;
}

static bool take_wide_scaling(struct operand *operand)
{
	if (!operand_take(operand, ","))
		return true;
	if (operand_take_word(operand, "lsl"))
		return take_shift(operand, true);
	return operand_take_word(operand, "sxtx") && take_shift(operand, false);
}

static bool take_narrow_scaling(struct operand *operand)
{
	if (!operand_take(operand, ","))
		return false;
	if (operand_take_word(operand, "sxtw"))
		operand->argument->fetch.flags = DTP_FETCH_INDEX_S32;
	else if (operand_take_word(operand, "uxtw"))
		operand->argument->fetch.flags = DTP_FETCH_INDEX_U32;
	else
		return false;
	return take_shift(operand, false);
}

static bool take_offset(struct operand *operand)
{
	struct dtp_fetch *fetch = &operand->argument->fetch;

	fetch->index = take_numbered(operand, 'x');
	if (fetch->index)
		return take_wide_scaling(operand);
	fetch->index = take_numbered(operand, 'w');
	if (fetch->index)
		return take_narrow_scaling(operand);
	operand_take(operand, "#");
	if (operand_take(operand, ":lo12:"))
		return take_low_bits(operand, REFERENCE_ADDRESS);
	if (operand_take(operand, ":got_lo12:"))
		return take_low_bits(operand, REFERENCE_SLOT);
	return take_constant(operand);
}

static bool parse_memory(struct operand *operand)
{
	struct dtp_fetch *fetch = &operand->argument->fetch;

	fetch->load_bytes = operand->argument->bytes;
	fetch->base = take_base(operand);
	return fetch->base && (!operand_take(operand, ",") || take_offset(operand)) &&
	       operand_take(operand, "]");
}

bool operand_parse_arm64(struct operand *operand)
{
	uint8_t wide, narrow;

	if (operand_take(operand, "["))
		return parse_memory(operand);
	if (operand_take_word(operand, "xzr") || operand_take_word(operand, "wzr"))
		return true;
	wide = take_base(operand);
	narrow = wide ? 0 : take_numbered(operand, 'w');
	if (wide || narrow) {
		operand_set_register(operand, wide ?: narrow, wide ? 8 : 4);
		return true;
	}
	if (*operand->at && strchr("bhsdqv", *operand->at) &&
	    isdigit((unsigned char)operand->at[1]))
		return operand_refuse(operand, "is not in a general register");
	return take_constant(operand);
}
