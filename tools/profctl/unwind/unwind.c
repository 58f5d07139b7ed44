// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * In order: adding a frame to the result, one step by each kind of rule, the chain of frame
 * pointers that the module followed, and the walk that uses them all.
 */
#include "unwind/unwind.h"

#include <sys/param.h>

#include "binary/cfi/frame_table.h"
#include "unwind/cursor.h"
#include "unwind/expression.h"
#include "unwind/goroutine.h"

#define I386_PUSHED_BYTES 16 /* edi, esi, ebx and ecx */
#define MAX_REALIGNMENT 64

static const struct rule *rule_at(const struct code_region *region, uint64_t pc, bool is_return)
{
	static const struct rule none = { .kind = RULE_NONE };

	return region->table ? frame_table_rule(region->table, pc - region->bias, is_return) :
			       &none;
}

static const struct code_region *last_region(const struct unwound_stack *stack)
{
	return stack->frames[stack->depth - 1].region;
}

/* Starts a stack. Returns the leaf's rule, or NULL if it is in no region. */
static const struct rule *add_leaf(uint64_t pc, const struct code_finder *code,
				   struct unwound_stack *out)
{
	const struct code_region *region = code->find(code->context, pc);

	out->frames[0] = (struct unwound_frame){ pc, region, .is_return = false };
	out->depth = 1;
	out->end = STACK_INCOMPLETE;
	return region ? rule_at(region, pc, false) : NULL;
}

/* Returns the new frame's rule, or sets the end and returns NULL. */
static const struct rule *add_caller(uint64_t pc, bool is_return, const struct code_finder *code,
				     struct unwound_stack *out)
{
	const struct code_region *region = last_region(out);
	const struct rule *rule;

	if (!region_holds(region, pc - is_return))
		region = code->find(code->context, pc - is_return);
	if (!region || out->depth == out->limit) {
		out->end = region ? STACK_TRUNCATED : STACK_INCOMPLETE;
		return NULL;
	}
	rule = rule_at(region, pc, is_return);
	/* A trampoline is returned to at its first byte, and has a name of its own. */
	out->frames[out->depth++] =
		(struct unwound_frame){ pc, region,
					.is_return = is_return && !(rule->flags & RULE_SIGNAL) };
	return rule;
}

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

/*
 * The CFA of a function that has a frame record. On i386, main() aligns its stack and then builds
 * the record with a copy of its return address. It saves the true CFA among its registers.
 */
static uint64_t cfa_of_record(struct cursor *cursor, uint64_t fp, uint64_t pc)
{
	const uint64_t end = fp + 2 * (uint64_t)cursor->word;
	uint64_t at = fp, cfa, original;

	while (cursor_is_i386(cursor) && (at -= I386_WORD) >= fp - I386_PUSHED_BYTES)
		if (cursor_read(cursor, at, &cfa) && cfa > end && cfa - end <= MAX_REALIGNMENT &&
		    cursor_read(cursor, cfa - I386_WORD, &original) && original == pc)
			return cfa;
	return end;
}

static bool step_by_frame_pointer(struct cursor *cursor, const struct rule *rule)
{
	uint64_t fp = cursor->regs[ARCH_FP], next, pc;

	if (!cursor_knows(cursor, ARCH_FP) || fp % cursor->word ||
	    !may_move_to(cursor, rule, fp + 1) || !cursor_read(cursor, fp + cursor->word, &pc) ||
	    !cursor_read(cursor, fp, &next))
		return false;
	cursor->regs[ARCH_FP] = next;
	cursor->regs[ARCH_SP] = cfa_of_record(cursor, fp, pc);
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

static bool recover_register(struct cursor *cursor, const struct row *row, int reg, uint64_t cfa,
			     uint64_t *value)
{
	const struct location *where = &row->regs[reg];
	const bool is_i386 = cursor_is_i386(cursor);
	int64_t offset;

	if (reg == ARCH_SP && where->kind == LOCATION_UNCHANGED) {
		*value = cfa;
		return true;
	}
	*value = cursor->regs[reg];
	/* In a realigned frame, gcc's rules outlive the frame pointer that they count from. */
	if (where->kind == LOCATION_UNCHANGED ||
	    (location_is_at(where, is_i386 ? I386_FP : ARCH_FP, &offset) &&
	     !fp_is_in_frame(cursor, cfa)))
		return cursor->known & REG_BIT(reg) &
		       ((is_i386 ? I386_SAVED_MASK : ARCH_SAVED_MASK) | REG_BIT(ARCH_FP));
	return location_evaluate(where, cursor, &cfa, value);
}

static bool recover_pc(struct cursor *cursor, const struct row *row, uint64_t cfa, uint64_t *pc)
{
	if (row_return_address(row)->kind != LOCATION_UNCHANGED)
		return location_evaluate(row_return_address(row), cursor, &cfa, pc);
	/* It is still in the link register, if there is such a thing. */
	if (cursor->is_return || !cursor_knows(cursor, row->return_column))
		return false;
	*pc = cursor->regs[row->return_column];
	return true;
}

static bool step_by_row(struct cursor *cursor, const struct rule *rule)
{
	uint64_t regs[ARCH_REG_COUNT], cfa, pc;
	uint32_t known = 0;

	cursor_settle(cursor);
	if (!location_evaluate(&rule->row->cfa, cursor, NULL, &cfa) ||
	    !recover_pc(cursor, rule->row, cfa, &pc))
		return false;
	for (int reg = 0; reg < ARCH_REG_COUNT; reg++)
		if (recover_register(cursor, rule->row, reg, cfa, &regs[reg]))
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
		return !cursor_is_i386(cursor) && step_by_offsets(cursor, rule);
	case RULE_GENERAL:
		return step_by_row(cursor, rule);
	default:
		return false;
	}
}

/*
 * Moves the cursor to its caller's frame, by any rule but RULE_OUTERMOST. A step that fails leaves
 * the frame pointer as it was. The stack must climb, which ends any cycle.
 */
static bool step(struct cursor *cursor, const struct rule *rule)
{
	cursor->missed = 0;
	if (!step_by_kind(cursor, rule))
		return false;
	cursor->is_return = !(rule->flags & RULE_INTERRUPTS);
	return true;
}

static bool has_frame_record(const struct rule *rule)
{
	return rule->kind == RULE_NONE || rule->flags & RULE_KEEPS_FP || rule_switches_in_go(rule);
}

/* A zero ends the chain wherever some function happened to have one in the register. */
static enum stack_end chain_end(const struct frame_chain *chain, const struct rule *last)
{
	if (chain->end != STACK_WHOLE)
		return chain->end;
	return last->flags & RULE_GO && chain->depth > 1 ? STACK_WHOLE : STACK_INCOMPLETE;
}

/* Adds the chain's frames from this index on. The rule is that of the last frame so far. */
static enum stack_end follow_chain(const struct frame_chain *chain, uint32_t at,
				   const struct rule *rule, const struct code_finder *code,
				   struct unwound_stack *out)
{
	for (; at < chain->depth; at++) {
		rule = add_caller(chain->frames[at], true, code, out);
		if (!rule)
			return out->end;
		if (rule->kind == RULE_OUTERMOST)
			return STACK_WHOLE;
		if (!has_frame_record(rule) && (at + 1 < chain->depth || !(rule->flags & RULE_GO)))
			return STACK_INCOMPLETE;
	}
	return chain_end(chain, rule);
}

/* Where the chain has the return address of the frame record at target; 0 if it never got there. */
static uint32_t index_in_chain(struct cursor *cursor, uint64_t target)
{
	const struct frame_chain *chain = &cursor->state->chain;
	uint64_t fp = cursor->state->regs[ARCH_FP], address;

	for (uint32_t at = 1; at <= chain->depth; at++) {
		if (fp == target)
			return at;
		if (at == chain->depth || !cursor_read(cursor, fp + cursor->word, &address) ||
		    (address & ARCH_CODE_MASK) != chain->frames[at] ||
		    !cursor_read(cursor, fp, &fp))
			break;
	}
	return 0;
}

/* Where the copied bytes give out, carries on along the module's chain. Returns how that ends. */
static enum stack_end splice_chain(struct cursor *cursor, const struct rule *rule,
				   const struct code_finder *code, struct unwound_stack *out)
{
	const enum stack_end cut = cursor_ran_out(cursor) ? STACK_TRUNCATED : STACK_INCOMPLETE;
	enum stack_end end;
	uint32_t at;

	if (!cursor->missed || !has_frame_record(rule) || !cursor_knows(cursor, ARCH_FP))
		return cut;
	/* Where sp locates the frame, the frame pointer must agree: it may not be set yet. */
	if (ARCH_IS_X86 && rule->kind == RULE_OFFSETS && !(rule->flags & RULE_FROM_FP) &&
	    cursor->regs[ARCH_FP] != cursor->regs[ARCH_SP] + rule->cfa_offset + rule->fp_offset)
		return cut;
	at = index_in_chain(cursor, cursor->regs[ARCH_FP]);
	if (!at)
		return cut;
	end = follow_chain(&cursor->state->chain, at, rule, code, out);
	/* Where the chain gives out too, more bytes would still have helped. */
	return end == STACK_INCOMPLETE ? cut : end;
}

/* Whether a function with no frame record still has its caller's frame pointer, or has it back. */
static bool leaves_fp_alone(const struct rule *rule)
{
	if (rule->kind == RULE_GENERAL)
		return rule->row->regs[ARCH_FP].kind == LOCATION_UNCHANGED;
	return rule->kind == RULE_OFFSETS && !(rule->flags & RULE_FROM_FP) &&
	       (!rule->fp_offset || (int64_t)rule->cfa_offset + rule->fp_offset < 0);
}

static enum stack_end follow_from_leaf(const struct frame_chain *chain, const struct rule *rule,
				       const struct code_finder *code, struct unwound_stack *out)
{
	bool is_framed = has_frame_record(rule);
	enum stack_end end;

	if (rule->kind == RULE_OUTERMOST)
		return STACK_WHOLE;
	if (!is_framed && !leaves_fp_alone(rule))
		return STACK_INCOMPLETE;
	end = follow_chain(chain, 1, rule, code, out);
	/* With no frame record, the frames are real, but the leaf's own caller is missing. */
	return end == STACK_WHOLE && !is_framed ? STACK_INCOMPLETE : end;
}

void unwind_chain(const struct frame_chain *chain, const struct code_finder *code,
		  struct unwound_stack *out)
{
	const struct rule *rule;

	out->depth = 0;
	out->end = STACK_INCOMPLETE;
	rule = chain->depth ? add_leaf(chain->frames[0], code, out) : NULL;
	if (rule)
		out->end = follow_from_leaf(chain, rule, code, out);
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

/*
 * Does what step() and add_caller() do, for as long as the rules are common and cached and the walk
 * stays in one region and one piece of the stack. Most frames pass through here, in half the
 * instructions, since it makes no call and keeps its state in registers.
 *
 * Returns the last frame's rule, or NULL if it has stepped to a frame that is still to be added.
 */
static __attribute__((noinline)) const struct rule *
walk_common_frames(struct cursor *cursor, const struct rule *rule, struct unwound_stack *out)
{
	const struct code_region *region = last_region(out);
	const struct rule_cache cache = *frame_table_cache(region->table);
	const uint8_t *bytes = cursor->window.bytes;
	const size_t room = cursor->window.size;
	struct pending_save *save = &cursor->pending[cursor->pending_count];
	struct unwound_frame *const first = &out->frames[out->depth], *frame = first;
	const struct unwound_frame *end =
		first + MIN(out->limit - out->depth, MAX_PENDING_SAVES - cursor->pending_count);
	/* This and cfa count from the window's start. */
	int64_t sp = cursor->regs[ARCH_SP] - cursor->window.address;
	uint64_t pc = cursor->pc;

	if ((uint64_t)sp > room)
		return rule;
	for (; frame < end; frame++) {
		uint64_t cfa = sp;

		if (__builtin_expect(rule->flags & RULE_FROM_FP, 0))
			cfa = cursor->regs[ARCH_FP] - cursor->window.address;
		cfa += rule->cfa_offset;
		if ((int64_t)cfa <= sp || cfa + rule->return_offset >= room)
			break;
		if (rule->fp_offset) {
			if (cfa + rule->fp_offset >= room)
				break;
			cursor->regs[ARCH_FP] = word_at(bytes + (cfa + rule->fp_offset));
		}
		pc = word_at(bytes + (cfa + rule->return_offset)) & ARCH_CODE_MASK;
		sp = cfa;
		*save++ = (struct pending_save){ cfa + cursor->window.address, rule->saved };
		/* An empty slot's rule is not common. */
		rule = &rule_cache_slot(&cache, pc - region->bias)->rule;
		if (!region_holds(region, pc - 1) || !rule_is_common(rule)) {
			rule = NULL;
			break;
		}
		*frame = (struct unwound_frame){ pc, region, true, cfa + cursor->window.address,
						 cursor->regs[ARCH_FP] };
	}
	cursor->pc = pc;
	cursor->is_return |= !rule || frame > first;
	cursor->regs[ARCH_SP] = sp + cursor->window.address;
	cursor->pending_count = save - cursor->pending;
	out->depth += frame - first;
	return rule;
}

/*
 * Code that we know nothing of may have left the frame pointer as a caller set it, and following it
 * would then pass over callers. Their return addresses would lie below the frame record.
 *
 * A JIT's frames are full of stale return addresses. There, one counts only where a call has just
 * put it, or above a copy of the frame pointer, as in HotSpot's compiled frames.
 */
static bool may_pass_callers(struct cursor *cursor, const struct code_finder *code,
			     bool is_generated)
{
	uint64_t fp = cursor->regs[ARCH_FP], word;
	bool is_likely = !cursor->is_return;

	/* On arm64 a return address that has not been saved is in a register. */
	if (!ARCH_IS_X86)
		return !cursor->is_return &&
		       !(cursor_read(cursor, fp + WORD, &word) &&
			 !((word ^ cursor->regs[ARCH_RETURN % ARCH_REG_COUNT]) & ARCH_CODE_MASK));
	for (uint64_t at = cursor->regs[ARCH_SP]; at < fp && cursor_read(cursor, at, &word);
	     at += cursor->word) {
		if ((is_likely || !is_generated) && code->find(code->context, word - 1))
			return true;
		is_likely = word == fp;
	}
	return false;
}

static void note_registers(const struct cursor *cursor, struct unwound_frame *frame)
{
	frame->sp = cursor->regs[ARCH_SP];
	frame->fp = cursor_knows(cursor, ARCH_FP) ? cursor->regs[ARCH_FP] : 0;
}

/* The stack must climb, whatever a process has made its runtime believe. */
static enum generated_step step_by_runtime(struct cursor *cursor, const struct code_finder *code)
{
	uint64_t sp = cursor->regs[ARCH_SP];
	bool is_leaf = !cursor->is_return;
	enum generated_step result;

	cursor->missed = 0;
	cursor_settle(cursor);
	result = code->step_generated(code->step_context, cursor);
	if (result != STEP_DONE)
		return result;
	cursor->is_return = true;
	return cursor->regs[ARCH_SP] > sp || (is_leaf && cursor->regs[ARCH_SP] == sp) ? STEP_DONE :
											STEP_FAILED;
}

/* The rule is that of the last frame so far, which is the cursor's. */
static void walk(struct cursor *cursor, const struct rule *rule, const struct code_finder *code,
		 struct unwound_stack *out)
{
	bool has_doubt = false;
	struct rule switched;

	for (; rule; rule = add_caller(cursor->pc, cursor->is_return, code, out)) {
		enum generated_step result = STEP_NOT_MINE;

		note_registers(cursor, &out->frames[out->depth - 1]);
		/* Code that a runtime generated when it was built lies in its file, with no CFI. */
		if (code->step_generated && (out->depth == 1 || !rule_is_common(rule)))
			result = step_by_runtime(cursor, code);
		if (result == STEP_DONE)
			continue;
		if (result == STEP_FAILED) {
			out->end = cursor_ran_out(cursor) ? STACK_TRUNCATED : STACK_INCOMPLETE;
			break;
		}
		if (rule_is_common(rule) && !cursor_is_i386(cursor) &&
		    cursor_knows(cursor, ARCH_FP) && cursor_knows_sp(cursor))
			rule = walk_common_frames(cursor, rule, out);
		if (!rule)
			continue;
		if (is_outermost(cursor, rule)) {
			out->end = STACK_WHOLE;
			break;
		}
		if (rule_is_unknown(rule))
			has_doubt = has_doubt ||
				    may_pass_callers(cursor, code, last_region(out)->is_generated);
		if (rule_switches_in_go(rule)) {
			switched = *rule;
			rule = &switched;
			has_doubt |= !goroutine_switch(cursor, &switched, last_region(out));
		}
		if (!step(cursor, rule)) {
			out->end = splice_chain(cursor, rule, code, out);
			break;
		}
	}
	if (has_doubt && out->end == STACK_WHOLE)
		out->end = STACK_INCOMPLETE;
}

void unwind(const struct thread_state *state, const struct code_finder *code,
	    struct unwound_stack *out)
{
	const struct rule *rule = add_leaf(state->pc, code, out);
	struct cursor cursor;

	if (!rule || (state->is_32bit && !ARCH_IS_X86) || state->reg_count < ARCH_REG_COUNT)
		return;
	cursor_init(&cursor, state);
	walk(&cursor, rule, code, out);
}
