// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "binary/cfi/x86_64/i386.h"

#include "base/memory.h"
#include "binary/cfi/program.h"

/* eax, ecx, edx, ebx, esp, ebp, esi, edi and the return address. */
static const uint8_t numbers[] = { 0, 2, 1, 3, 7, 6, 4, 5, 16 };

uint8_t i386_register(uint64_t number)
{
	return number < ARRAY_SIZE(numbers) ? numbers[number] : UINT8_MAX;
}

uint8_t i386_own_number(uint64_t reg)
{
	uint8_t number = 0;

	while (number < ARRAY_SIZE(numbers) && numbers[number] != reg)
		number++;
	return number;
}

static struct location renumber(struct location where)
{
	where.reg = i386_register(where.reg);
	return where;
}

static bool keeps_fp(const struct row *row)
{
	const struct location *cfa = &row->cfa, *fp = &row->regs[ARCH_FP];
	int64_t offset;

	/*
	 * main() realigns its stack, and builds a frame record with a copy of its return address.
	 */
	if (cfa->kind == LOCATION_EXPRESSION)
		return location_is_at(fp, I386_FP, &offset) && !offset;
	return cfa->reg == ARCH_FP && cfa->offset == 2 * I386_WORD && fp->kind == LOCATION_CFA &&
	       fp->offset == -2 * I386_WORD;
}

struct rule i386_row_rule(const struct row *row, struct rule_cache *cache)
{
	struct rule rule = row_general_rule(row, cache);

	if (rule.kind == RULE_GENERAL && !row->is_signal)
		rule.flags = keeps_fp(row) ? RULE_KEEPS_FP : 0;
	return rule;
}

struct rule i386_cfi_rule(struct cfi_section *section, uint64_t address, struct rule_cache *cache)
{
	struct row own, row;

	if (!cfi_row(section, address, &own) || own.return_column >= ARRAY_SIZE(numbers))
		return (struct rule){ .kind = RULE_NONE };
	row = (struct row){ renumber(own.cfa), .return_column = numbers[own.return_column],
			    .is_signal = own.is_signal };
	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
		row.regs[numbers[i]] = renumber(own.regs[i]);
	return i386_row_rule(&row, cache);
}
