/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Moving a cursor to its caller's frame. A step that fails leaves the frame pointer as it was.
 * The stack must climb, which ends any cycle.
 */
#ifndef PROFCTL_UNWIND_STEP_H
#define PROFCTL_UNWIND_STEP_H

#include "unwind/cursor.h"

/* By any rule but RULE_OUTERMOST. */
bool step(struct cursor *cursor, const struct rule *rule);

/* The common case, apart from its flags. */
static inline bool step_by_offsets(struct cursor *cursor, const struct rule *rule)
{
	uint64_t sp = cursor->regs[ARCH_SP], cfa = sp, pc;

	if (rule->flags & RULE_FROM_FP) {
		if (!cursor_knows(cursor, ARCH_FP))
			return false;
		cfa = cursor->regs[ARCH_FP];
	}
	cfa += rule->cfa_offset;
	if (cfa <= sp || !cursor_read(cursor, cfa + rule->return_offset, &pc))
		return false;
	if (rule->fp_offset)
		cursor_restore(cursor, ARCH_FP, cfa + rule->fp_offset, sp);
	cursor->pending[cursor->pending_count] = (struct pending_save){ cfa, rule->saved };
	if (++cursor->pending_count == MAX_PENDING_SAVES)
		cursor_settle(cursor);
	cursor->regs[ARCH_SP] = cfa;
	cursor->pc = pc & ARCH_CODE_MASK;
	cursor->is_return = true;
	return true;
}

#endif
