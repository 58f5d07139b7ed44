// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "unwind/unwind.h"

#include <sys/param.h>

#include "unwind/chain.h"
#include "unwind/frames.h"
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
	const struct code_region *region = out->last_region;
	const struct rule_cache cache = region->table->cache;
	const struct stack_piece window = cursor->window;
	const uint64_t first = region->start + 1, size = region->end - region->start;
	const uint64_t bias = region->bias, key_bias = region->key_bias + KEY_RETURN;
	struct pending_save *save = &cursor->pending[cursor->pending_count];
	uint64_t *address = &out->addresses[out->depth];
	const uint64_t *end =
		address + MIN(out->limit - out->depth, MAX_PENDING_SAVES - cursor->pending_count);
	uint64_t sp =
		cursor->regs[ARCH_SP] - window.address; /* like cfa, from the window's start */
	uint64_t pc = cursor->pc;

	if (sp > window.size)
		return rule;
	for (; address < end; address++) {
		uint64_t cfa = sp;

		if (rule->flags & RULE_FROM_FP)
			cfa = cursor->regs[ARCH_FP] - window.address;
		cfa += rule->cfa_offset;
		if ((int64_t)cfa <= (int64_t)sp || cfa + rule->return_offset >= window.size)
			break;
		if (rule->fp_offset) {
			if (cfa + rule->fp_offset >= window.size)
				break;
			cursor->regs[ARCH_FP] = word_at(window.bytes + (cfa + rule->fp_offset));
		}
		pc = word_at(window.bytes + (cfa + rule->return_offset)) & ARCH_CODE_MASK;
		sp = cfa;
		*save++ = (struct pending_save){ cfa + window.address, rule->saved };
		/* The key is that of the call, the byte before. An empty slot's rule is not common.
		 */
		rule = &rule_cache_slot(&cache, pc - bias)->rule;
		if (pc - first >= size || !is_common(rule)) {
			rule = NULL;
			break;
		}
		*address = pc;
		out->keys[address - out->addresses] = pc + key_bias;
	}
	cursor->pc = pc;
	cursor->is_return |= save != &cursor->pending[cursor->pending_count];
	cursor->regs[ARCH_SP] = sp + window.address;
	cursor->pending_count = save - cursor->pending;
	out->depth = address - out->addresses;
	return rule;
}

/* Returns the new frame's rule, or sets the end and returns NULL. */
static const struct rule *add_frame(const struct cursor *cursor, const struct code_finder *code,
				    struct frames *out)
{
	uint64_t address = cursor->pc - cursor->is_return;
	const struct code_region *region = region_at(code, out->last_region, address);
	const struct rule *rule;

	if (!region || out->depth == out->limit) {
		out->end = region ? STACK_TRUNCATED : STACK_INCOMPLETE;
		return NULL;
	}
	rule = rule_at(region, address);
	/* A trampoline is returned to at its first byte, and has a name of its own. */
	frames_add(out, code, region, cursor->pc,
		   cursor->is_return && !(rule->flags & RULE_SIGNAL));
	return rule;
}

static void walk(struct cursor *cursor, const struct code_finder *code, struct frames *out)
{
	const struct rule *rule = rule_at(out->last_region, cursor->pc);

	for (; rule; rule = add_frame(cursor, code, out)) {
		if (is_common(rule) && cursor_knows(cursor, ARCH_FP) && out->last_region->key_bias)
			rule = hurry(cursor, rule, out);
		if (!rule)
			continue;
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

	if (!frames_start(out, code, state->pc) || state->is_32bit ||
	    state->reg_count < ARCH_REG_COUNT)
		return;
	cursor_init(&cursor, state);
	walk(&cursor, code, out);
}
