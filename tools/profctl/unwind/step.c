// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "unwind/step.h"

#include "unwind/expression.h"

/* A switch of stacks may go down, but only to where the walk has not been. */
static bool may_move_to(struct cursor *cursor, const struct rule *rule, uint64_t sp)
{
	/* A function that was called by link register, or has popped its return address. */
	if (sp == cursor->regs[ARCH_SP])
		return !cursor->is_return && !(rule->flags & RULE_SWITCHES);
	if (sp > cursor->regs[ARCH_SP])
		return true;
	if (!(rule->flags & RULE_SWITCHES) || sp >= cursor->lowest_sp)
		return false;
	cursor->lowest_sp = sp;
	return true;
}

static bool step_by_frame_pointer(struct cursor *cursor, const struct rule *rule)
{
	uint64_t fp = cursor->regs[ARCH_FP], next, pc;

	if (!cursor_knows(cursor, ARCH_FP) || fp % WORD || !may_move_to(cursor, rule, fp + 1) ||
	    !cursor_read(cursor, fp + WORD, &pc) || !cursor_read(cursor, fp, &next))
		return false;
	cursor->regs[ARCH_FP] = next;
	cursor->regs[ARCH_SP] = fp + FRAME_RECORD;
	/* On arm64 a frame record may be anywhere in its frame, so that sp is only a bound. */
	cursor->known = REG_BIT(ARCH_FP) | (ARCH_IS_X86 ? REG_BIT(ARCH_SP) : 0);
	cursor->pending_count = 0;
	cursor->pc = pc & ARCH_CODE_MASK;
	return true;
}

/* Before a prologue sets it, and after an epilogue, the frame pointer is the caller's. */
static bool fp_is_in_frame(const struct cursor *cursor, uint64_t cfa)
{
	uint64_t fp = cursor->regs[ARCH_FP];

	return cursor->is_return || (fp < cfa && fp + ARCH_RED_ZONE >= cursor->regs[ARCH_SP]);
}

static bool recover(struct cursor *cursor, const struct expression *where, uint64_t cfa,
		    uint64_t *value)
{
	return expression_evaluate(where, cursor, cfa, value) &&
	       (expression_is_value(where) || cursor_read(cursor, *value, value));
}

static bool recover_register(struct cursor *cursor, const struct rule *rule, int reg, uint64_t cfa,
			     uint64_t *value)
{
	const struct expression *where = &rule->general->regs[reg];

	if (reg == ARCH_SP && !where->count) {
		*value = cfa;
		return true;
	}
	/* gcc lets the rules of a realigned frame outlive the frame pointer that they count from.
	 */
	if (where->count && (!expression_is_at_fp(where) || fp_is_in_frame(cursor, cfa)))
		return recover(cursor, where, cfa, value);
	*value = cursor->regs[reg];
	return cursor->known & REG_BIT(reg) & (ARCH_SAVED_MASK | REG_BIT(ARCH_FP));
}

static bool recover_pc(struct cursor *cursor, const struct rule *rule, uint64_t cfa, uint64_t *pc)
{
	if (rule->general->return_address.count)
		return recover(cursor, &rule->general->return_address, cfa, pc);
	/* It is still in the link register, if there is such a thing. */
	*pc = cursor->regs[ARCH_RETURN % ARCH_REG_COUNT];
	return !cursor->is_return && cursor_knows(cursor, ARCH_RETURN);
}

static bool step_by_expressions(struct cursor *cursor, const struct rule *rule)
{
	uint64_t regs[ARCH_REG_COUNT], cfa, pc;
	uint32_t known = 0;

	cursor_settle(cursor);
	if (!expression_evaluate(&rule->general->cfa, cursor, 0, &cfa) ||
	    !recover_pc(cursor, rule, cfa, &pc))
		return false;
	for (int reg = 0; reg < ARCH_REG_COUNT; reg++)
		if (recover_register(cursor, rule, reg, cfa, &regs[reg]))
			known |= REG_BIT(reg);
	if (!(known & REG_BIT(ARCH_SP)) || !may_move_to(cursor, rule, regs[ARCH_SP]))
		return false;
	memcpy(cursor->regs, regs, sizeof(regs));
	cursor->known = known;
	cursor->pc = pc & ARCH_CODE_MASK;
	return true;
}

static bool step_by_offsets(struct cursor *cursor, const struct rule *rule)
{
	uint64_t sp = cursor->regs[ARCH_SP], cfa = sp, pc;

	if (rule->flags & RULE_FROM_FP) {
		if (!cursor_knows(cursor, ARCH_FP))
			return false;
		cfa = cursor->regs[ARCH_FP];
	} else if (!cursor_knows_sp(cursor)) {
		if (!(rule->flags & RULE_KEEPS_FP) || !cursor_knows(cursor, ARCH_FP))
			return false;
		cfa = cursor->regs[ARCH_FP] - rule->fp_offset - rule->cfa_offset;
	}
	cfa += rule->cfa_offset;
	if (cfa <= sp || !cursor_read(cursor, cfa + rule->return_offset, &pc))
		return false;
	/* Go's tables don't say at which instruction the frame pointer is saved. */
	if (rule->fp_offset && (!(rule->flags & RULE_GO) || fp_is_in_frame(cursor, cfa)))
		cursor_restore(cursor, ARCH_FP, cfa + rule->fp_offset, sp);
	if (cursor->pending_count == MAX_PENDING_SAVES)
		cursor_settle(cursor);
	cursor->pending[cursor->pending_count++] = (struct pending_save){ cfa, rule->saved };
	cursor->regs[ARCH_SP] = cfa;
	if (!ARCH_IS_X86)
		cursor->known |= REG_BIT(ARCH_SP);
	cursor->pc = pc & ARCH_CODE_MASK;
	return true;
}

static bool step_by_kind(struct cursor *cursor, const struct rule *rule)
{
	switch (rule->kind) {
	case RULE_NONE:
		return step_by_frame_pointer(cursor, rule);
	case RULE_OFFSETS:
		return step_by_offsets(cursor, rule);
	case RULE_GENERAL:
		return step_by_expressions(cursor, rule);
	default:
		return false;
	}
}

bool step(struct cursor *cursor, const struct rule *rule)
{
	cursor->missed = 0;
	if (!step_by_kind(cursor, rule))
		return false;
	cursor->is_return = !(rule->flags & RULE_INTERRUPTS);
	return true;
}
