// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "unwind/unwind.h"

#include <sys/param.h>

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

static uint64_t word_at(const uint8_t *bytes)
{
	uint64_t word;

	memcpy(&word, bytes, WORD);
	return word;
}

/*
 * Most of every stack passes through here: step() and add_frame() for the common rule, within one
 * file and one piece. It makes no call, so that its state stays in registers. Returns the last
 * frame's rule, or NULL if it has stepped to a frame that it leaves to add_frame().
 */
static __attribute__((noinline)) const struct rule *
hurry(struct cursor *cursor, const struct rule *rule, struct frames *out)
{
	struct frame *frame = &out->items[out->depth];
	struct pending_save *save = &cursor->pending[cursor->pending_count];
	const struct frame *end =
		frame + MIN(out->limit - out->depth, MAX_PENDING_SAVES - cursor->pending_count);
	const struct code_region *region = frame[-1].region;
	const struct rule_cache cache = region->table->cache;
	uint64_t sp = cursor->regs[ARCH_SP];

	while (frame < end) {
		uint64_t cfa = (rule->flags & RULE_FROM_FP ? cursor->regs[ARCH_FP] : sp) +
			       rule->cfa_offset;
		uint64_t pc_at = cfa - cursor->window.address + rule->return_offset;
		uint64_t fp_at = cfa - cursor->window.address + rule->fp_offset;
		const struct cached_rule *slot;
		uint64_t pc;

		if (cfa <= sp || pc_at >= cursor->window.size || fp_at >= cursor->window.size)
			break;
		pc = word_at(cursor->window.bytes + pc_at) & ARCH_CODE_MASK;
		if (rule->fp_offset)
			cursor->regs[ARCH_FP] = word_at(cursor->window.bytes + fp_at);
		sp = cfa;
		*save++ = (struct pending_save){ cfa, rule->saved };
		cursor->pc = pc;
		cursor->is_return = true;
		/* The key of the call, which is the byte before. An empty slot's rule is not
		 * common. */
		slot = rule_cache_slot(&cache, pc - region->bias);
		if (pc <= region->start || pc > region->end || !is_common(&slot->rule)) {
			rule = NULL;
			break;
		}
		*frame++ = (struct frame){ pc, region, true };
		rule = &slot->rule;
	}
	cursor->regs[ARCH_SP] = sp;
	cursor->pending_count = save - cursor->pending;
	out->depth = frame - out->items;
	return rule;
}

/* Returns the new frame's rule, or sets the end and returns NULL. */
static const struct rule *add_frame(const struct cursor *cursor, const struct code_finder *code,
				    struct frames *out)
{
	uint64_t address = cursor->pc - cursor->is_return;
	const struct code_region *region =
		region_at(code, out->items[out->depth - 1].region, address);
	struct frame *frame = &out->items[out->depth];

	if (!region || out->depth == out->limit) {
		out->end = region ? STACK_TRUNCATED : STACK_INCOMPLETE;
		return NULL;
	}
	*frame = (struct frame){ cursor->pc, region, cursor->is_return };
	out->depth++;
	return rule_at(region, address);
}

static void walk(struct cursor *cursor, const struct code_finder *code, struct frames *out)
{
	const struct rule *rule = rule_at(out->items[0].region, cursor->pc);

	for (; rule; rule = add_frame(cursor, code, out)) {
		if (is_common(rule) && cursor_knows(cursor, ARCH_FP))
			rule = hurry(cursor, rule, out);
		if (!rule)
			continue;
		/* A trampoline is returned to at its first byte, and has a name of its own. */
		if (rule->flags & RULE_SIGNAL)
			out->items[out->depth - 1].is_return = false;
		if (is_outermost(cursor, rule)) {
			out->end = STACK_WHOLE;
			return;
		}
		if (!step(cursor, rule)) {
			chain_splice(cursor, rule, code, out);
			return;
		}
	}
}

void unwind(const struct thread_state *state, const struct code_finder *code, struct frames *out)
{
	struct cursor cursor;

	out->items[0] = (struct frame){ state->pc, code->find(code->context, state->pc), false };
	out->depth = 1;
	out->end = STACK_INCOMPLETE;
	if (state->is_32bit || !out->items[0].region || state->reg_count < ARCH_REG_COUNT)
		return;
	cursor_init(&cursor, state);
	walk(&cursor, code, out);
}
