// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "unwind/unwind.h"

#include "unwind/chain.h"
#include "unwind/lookup.h"
#include "unwind/step.h"

static bool is_common(const struct rule *rule)
{
	return rule->kind == RULE_OFFSETS && !(rule->flags & ~(RULE_FROM_FP | RULE_KEEPS_FP));
}

static bool is_zero(const struct cursor *cursor, int reg)
{
	return cursor_knows(cursor, reg) && !cursor->regs[reg];
}

static bool is_outermost(const struct cursor *cursor, const struct rule *rule)
{
	if (rule->flags & RULE_CLONE)
		return !cursor->is_return && is_zero(cursor, ARCH_RESULT);
	if (rule->flags == RULE_GO && cursor->is_return && is_zero(cursor, ARCH_FP))
		return true;
	return rule->kind == RULE_OUTERMOST;
}

/* Adds the cursor's frame and its callers. If a step fails, returns its rule and sets no end. */
static const struct rule *walk(struct cursor *cursor, const struct code_finder *code,
			       struct frames *out)
{
	struct frame *frame = out->items, *last = frame + out->limit - 1;
	const struct code_region *region = frame->region;
	const struct rule *rule = rule_at(region, cursor->pc), *failed = NULL;

	for (;;) {
		if (!is_common(rule) || !step_by_offsets(cursor, rule)) {
			/* A trampoline is returned to at its first byte, and has a name of its own.
			 */
			frame->is_return &= !(rule->flags & RULE_SIGNAL);
			if (is_outermost(cursor, rule)) {
				out->end = STACK_WHOLE;
				break;
			}
			if (!step(cursor, rule)) {
				failed = rule;
				break;
			}
		}
		region = region_at(code, region, cursor->pc - cursor->is_return);
		if (!region || frame == last) {
			out->end = region ? STACK_TRUNCATED : STACK_INCOMPLETE;
			break;
		}
		*++frame = (struct frame){ cursor->pc, region, cursor->is_return };
		rule = rule_at(region, cursor->pc - cursor->is_return);
	}
	out->depth = frame - out->items + 1;
	return failed;
}

void unwind(const struct thread_state *state, const struct code_finder *code, struct frames *out)
{
	const struct rule *failed;
	struct cursor cursor;

	out->items[0] = (struct frame){ state->pc, code->find(code->context, state->pc), false };
	out->depth = 1;
	out->end = STACK_INCOMPLETE;
	if (state->is_32bit || !out->items[0].region || state->reg_count < ARCH_REG_COUNT)
		return;
	cursor_init(&cursor, state);
	failed = walk(&cursor, code, out);
	if (failed)
		chain_splice(&cursor, failed, code, out);
}
