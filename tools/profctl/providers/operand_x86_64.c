// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Operands in AT&T syntax: $constant, %register, or %fs:displacement(base,index,scale). */
#include <string.h>
#include <strings.h>

#include "base/memory.h"
#include "providers/operand_syntax.h"

#define PAGE_BYTES 4096

/* By DWARF number, and then by halving width. */
static const char *const registers[][4] = {
	{ "%rax", "%eax", "%ax", "%al" },      { "%rdx", "%edx", "%dx", "%dl" },
	{ "%rcx", "%ecx", "%cx", "%cl" },      { "%rbx", "%ebx", "%bx", "%bl" },
	{ "%rsi", "%esi", "%si", "%sil" },     { "%rdi", "%edi", "%di", "%dil" },
	{ "%rbp", "%ebp", "%bp", "%bpl" },     { "%rsp", "%esp", "%sp", "%spl" },
	{ "%r8", "%r8d", "%r8w", "%r8b" },     { "%r9", "%r9d", "%r9w", "%r9b" },
	{ "%r10", "%r10d", "%r10w", "%r10b" }, { "%r11", "%r11d", "%r11w", "%r11b" },
	{ "%r12", "%r12d", "%r12w", "%r12b" }, { "%r13", "%r13d", "%r13w", "%r13b" },
	{ "%r14", "%r14d", "%r14w", "%r14b" }, { "%r15", "%r15d", "%r15w", "%r15b" },
};

static const char *const high_bytes[] = { "%ah", "%dh", "%ch", "%bh" };

/* Returns DTP_REG(), or 0. */
static uint8_t take_register(struct operand *operand, int width)
{
	for (size_t i = 0; i < ARRAY_SIZE(registers); i++)
		if (operand_take_word(operand, registers[i][width]))
			return DTP_REG(i);
	return 0;
}

static bool parse_register(struct operand *operand)
{
	for (int width = 0; width < 4; width++) {
		uint8_t reg = take_register(operand, width);

		if (reg) {
			operand_set_register(operand, reg, 8 >> width);
			return true;
		}
	}
	for (size_t i = 0; i < ARRAY_SIZE(high_bytes); i++) {
		if (operand_take_word(operand, high_bytes[i])) {
			operand_set_register(operand, DTP_REG(i), 1);
			operand->argument->shift = 8;
			return true;
		}
	}
	return operand_refuse(operand, "is not in a general register");
}

/* What follows the opening parenthesis. */
static bool take_base_and_index(struct operand *operand)
{
	struct dtp_fetch *fetch = &operand->argument->fetch;
	uint64_t scale = 1;

	if (operand_take_word(operand, "%rip")) {
		fetch->base = DTP_REG_PC;
		return operand_take(operand, ")");
	}
	fetch->base = take_register(operand, 0);
	if (operand_take(operand, ",")) {
		fetch->index = take_register(operand, 0);
		if (!fetch->index ||
		    (operand_take(operand, ",") && !operand_take_number(operand, &scale)))
			return false;
	}
	if (scale > 8 || __builtin_popcountll(scale) != 1)
		return false;
	fetch->shift = __builtin_ctzll(scale);
	return (fetch->base || fetch->index) && operand_take(operand, ")");
}

/* The offset has a link address in it. The site's own address says where the file was loaded. */
static bool count_from_site(struct operand *operand)
{
	struct dtp_fetch *fetch = &operand->argument->fetch;

	if (fetch->base && fetch->index)
		return operand->site->linkage->header.e_type == ET_EXEC;
	if (fetch->base && fetch->base != DTP_REG_PC)
		fetch->index = fetch->base;
	fetch->base = DTP_REG_PC;
	fetch->offset = (uint64_t)fetch->offset - operand->site->address;
	return true;
}

/* A note makes no relocation, so there may be no slot. The value is the symbol's address. */
static bool add_slot(struct operand *operand)
{
	struct dtp_fetch *fetch = &operand->argument->fetch;

	if (fetch->base != DTP_REG_PC || fetch->offset || fetch->flags)
		return false;
	if (operand_add_symbol(operand, REFERENCE_SLOT))
		return true;
	fetch->load_bytes = 0;
	return operand_add_symbol(operand, REFERENCE_ADDRESS);
}

static bool add_symbol(struct operand *operand)
{
	bool is_relative = operand->argument->fetch.base == DTP_REG_PC;
	const char *modifier = operand->modifier;

	/* A number alone would count from the end of an instruction that does not exist. */
	if (!*operand->symbol)
		return !is_relative;
	if (!*modifier)
		return operand_add_symbol(operand, REFERENCE_ADDRESS) && count_from_site(operand);
	if (!strcasecmp(modifier, "gotpcrel"))
		return add_slot(operand) && count_from_site(operand);
	if (!strcasecmp(modifier, "tpoff"))
		return !is_relative && operand_add_symbol(operand, REFERENCE_FROM_THREAD);
	if (!strcasecmp(modifier, "dtpoff"))
		return !is_relative && operand_add_symbol(operand, REFERENCE_FROM_BLOCK);
	return false;
}

static bool parse_memory(struct operand *operand)
{
	struct dtp_fetch *fetch = &operand->argument->fetch;

	fetch->load_bytes = operand->argument->bytes;
	if (*operand->at != '(' && !operand_take_sum(operand))
		return false;
	if (operand_take(operand, "("))
		return take_base_and_index(operand) && add_symbol(operand);
	/* No variable lies there: it is a constant in Intel's syntax. */
	if (!*operand->symbol && !fetch->flags && fetch->offset < PAGE_BYTES)
		return false;
	return !*operand->at && add_symbol(operand);
}

bool operand_parse_x86_64(struct operand *operand)
{
	if (operand_take(operand, "$"))
		return operand_take_sum(operand) && add_symbol(operand);
	if (operand_take(operand, "%fs:"))
		operand->argument->fetch.flags = DTP_FETCH_THREAD;
	else if (*operand->at == '%' && !strchr(operand->at, ':'))
		return parse_register(operand);
	return parse_memory(operand);
}
