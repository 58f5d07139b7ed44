// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "binary/cfi/cfi.h"

#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

#define MAX_CLONE_GAP 12

/* A general rule that still points into libdw's frame, and into its own scratch. */
struct row {
	struct general_rule rule;
	Dwarf_Op scratch[ARCH_REG_COUNT + 1][3];
	bool is_signal, is_outermost;
};

static bool read_register(Dwarf_Frame *frame, int reg, Dwarf_Op *scratch, struct expression *out)
{
	Dwarf_Op *ops = NULL;
	bool ok = dwarf_frame_register(frame, reg, scratch, &ops, &out->count) == 0;

	out->ops = ops;
	return ok && out->count <= MAX_EXPRESSION_OPS;
}

/* libdw calls rbx undefined where the CFI is silent, so only the return address is taken so. */
static bool read_row(Dwarf_Frame *frame, struct row *row)
{
	int column = dwarf_frame_info(frame, NULL, NULL, &row->is_signal);
	struct general_rule *rule = &row->rule;
	Dwarf_Op *ops;

	if (!read_register(frame, column, row->scratch[ARCH_REG_COUNT], &rule->return_address))
		return false;
	row->is_outermost = !rule->return_address.count && rule->return_address.ops;
	if (dwarf_frame_cfa(frame, &ops, &rule->cfa.count))
		return false;
	rule->cfa.ops = ops;
	for (int reg = 0; reg < ARCH_REG_COUNT; reg++)
		if (!read_register(frame, reg, row->scratch[reg], &rule->regs[reg]))
			return false;
	return rule->cfa.count && rule->cfa.count <= MAX_EXPRESSION_OPS;
}

static bool narrow(uint64_t number, int32_t *out)
{
	*out = (int32_t)number;
	return *out == (int64_t)number;
}

/* True if the register is stored at an offset from the CFA, or has not changed, which gives 0. */
static bool as_offset(const struct expression *where, int32_t *offset)
{
	*offset = 0;
	return !where->count || (where->count == 2 && where->ops[0].atom == DW_OP_call_frame_cfa &&
				 where->ops[1].atom == DW_OP_plus_uconst &&
				 narrow(where->ops[1].number, offset) && *offset);
}

static bool is_the_cfa(const struct expression *value)
{
	return !value->count || (value->count == 2 && value->ops[0].atom == DW_OP_call_frame_cfa &&
				 value->ops[1].atom == DW_OP_stack_value);
}

static bool reduce_cfa(const struct expression *cfa, struct rule *rule)
{
	const Dwarf_Op *op = cfa->ops;

	if (cfa->count != 1 || op->atom != DW_OP_bregx)
		return false;
	rule->flags = op->number == ARCH_FP ? RULE_FROM_FP : 0;
	return (op->number == ARCH_FP || op->number == ARCH_SP) &&
	       narrow(op->number2, &rule->cfa_offset);
}

static bool reduce_saved(const struct general_rule *general, struct saved_slots *saved)
{
	static const uint8_t regs[] = { ARCH_SAVED };
	int32_t offset;

	for (int i = 0; i < ARCH_SAVED_COUNT; i++) {
		if (!as_offset(&general->regs[regs[i]], &offset))
			return false;
		saved->words[i] = (int8_t)(offset / WORD);
		if (saved->words[i] * WORD != offset)
			return false;
	}
	return true;
}

/* arm64 code keeps frame records while it still counts the CFA from sp. */
static bool keeps_fp(const struct rule *rule)
{
	if (!rule->fp_offset || rule->return_offset != (int64_t)rule->fp_offset + WORD)
		return false;
	return !ARCH_IS_X86 ||
	       (rule->flags & RULE_FROM_FP && (int64_t)rule->cfa_offset + rule->fp_offset == 0);
}

static bool reduce(const struct general_rule *general, struct rule *rule)
{
	if (!reduce_cfa(&general->cfa, rule) || !is_the_cfa(&general->regs[ARCH_SP]) ||
	    !as_offset(&general->return_address, &rule->return_offset) || !rule->return_offset ||
	    !as_offset(&general->regs[ARCH_FP], &rule->fp_offset) ||
	    !reduce_saved(general, &rule->saved))
		return false;
	if (keeps_fp(rule))
		rule->flags |= RULE_KEEPS_FP;
	return true;
}

static struct expression copy_expression(struct expression from, struct rule_cache *cache)
{
	size_t bytes = from.count * sizeof(*from.ops);

	from.ops = bytes ? memcpy(rule_cache_alloc(cache, bytes), from.ops, bytes) : NULL;
	return from;
}

static struct rule keep_general(const struct row *row, struct rule_cache *cache)
{
	struct general_rule *copy = rule_cache_alloc(cache, sizeof(*copy));
	struct rule rule = { .kind = RULE_GENERAL, .general = copy };

	copy->cfa = copy_expression(row->rule.cfa, cache);
	copy->return_address = copy_expression(row->rule.return_address, cache);
	for (int reg = 0; reg < ARCH_REG_COUNT; reg++)
		copy->regs[reg] = copy_expression(row->rule.regs[reg], cache);
	if (row->is_signal)
		rule.flags = RULE_SIGNAL | RULE_INTERRUPTS | RULE_SWITCHES;
	/* A function that realigns its stack builds a frame record with a copy of the address. */
	else if (expression_is_at_fp(&copy->regs[ARCH_FP]) && !copy->regs[ARCH_FP].ops[1].number &&
		 copy->cfa.ops[0].atom != DW_OP_bregx)
		rule.flags = RULE_KEEPS_FP;
	return rule;
}

static struct rule rule_of_frame(Dwarf_Frame *frame, struct rule_cache *cache)
{
	struct rule rule = { .kind = RULE_OFFSETS };
	struct row row = { 0 };
	bool is_sound = read_row(frame, &row);

	if (row.is_outermost)
		return (struct rule){ .kind = RULE_OUTERMOST };
	if (!is_sound)
		return (struct rule){ .kind = RULE_DEAD_END };
	return !row.is_signal && reduce(&row.rule, &rule) ? rule : keep_general(&row, cache);
}

struct rule cfi_rule(Dwarf_CFI *cfi, uint64_t address, struct rule_cache *cache)
{
	struct rule rule = { .kind = RULE_NONE };
	Dwarf_Frame *frame;

	if (cfi && dwarf_cfi_addrframe(cfi, address, &frame) == 0) {
		rule = rule_of_frame(frame, cache);
		free(frame);
	}
	return rule;
}

/* The nearest rule in one direction. Each byte that it passes comes off *reach. */
static struct rule nearest_rule(Dwarf_CFI *cfi, uint64_t address, int direction, int *reach,
				struct rule_cache *cache)
{
	struct rule rule = { .kind = RULE_NONE };

	while (rule.kind == RULE_NONE && (*reach)-- > 0)
		rule = cfi_rule(cfi, address += direction, cache);
	return rule;
}

/* The gap lies between a function that has pushed nothing and the new thread's entry point. */
struct rule cfi_clone_rule(Dwarf_CFI *cfi, uint64_t address, struct rule_cache *cache)
{
	int reach = MAX_CLONE_GAP;
	struct rule rule;

	if (nearest_rule(cfi, address, 1, &reach, cache).kind != RULE_OUTERMOST)
		return (struct rule){ .kind = RULE_NONE };
	rule = nearest_rule(cfi, address, -1, &reach, cache);
	if (rule.kind != RULE_OFFSETS || rule.flags || rule.cfa_offset != WORD)
		return (struct rule){ .kind = RULE_NONE };
	rule.flags = RULE_CLONE;
	return rule;
}
