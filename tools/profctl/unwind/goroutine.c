// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "unwind/goroutine.h"

#include <sys/param.h>

#include "binary/cfi/frame_table.h"

#define MAX_SWITCHES 256
#define MAX_CALLER_BYTES 1024 /* as much as the module copies below a frame record */
#define MAX_OWN_BYTES 96
#define UNSWITCHED_SP_AT \
	40 /* where asmcgocall saves it, if it is on the thread's stack already \
	    */

/* The rule of the address that is stored there. */
static struct rule rule_of_word(struct cursor *cursor, const struct code_region *region,
				uint64_t at, bool is_return)
{
	uint64_t pc;

	if (!cursor_read(cursor, at, &pc) || !region_holds(region, pc))
		return (struct rule){ .kind = RULE_NONE };
	return *frame_table_rule(region->table, pc - region->bias, is_return);
}

/* A switch leaves an address of its own just below the sp that the goroutine had. */
static bool was_left_at(struct cursor *cursor, const struct code_region *region, uint64_t sp)
{
	const struct rule rule = rule_of_word(cursor, region, sp - WORD, false);

	return rule_switches_in_go(&rule);
}

/* Whether a return address lies there, into the function whose frame record fp points to. */
static bool returns_to_record(struct cursor *cursor, const struct code_region *region, uint64_t at)
{
	const struct rule rule = rule_of_word(cursor, region, at, true);

	return rule.flags & RULE_GO &&
	       at + WORD + rule.cfa_offset == cursor->regs[ARCH_FP] + FRAME_RECORD;
}

/* Before Go 1.21 a switch has no frame record, and its caller's frame may be of any size. */
static uint64_t find_below_record(struct cursor *cursor, const struct code_region *region)
{
	const uint64_t fp = cursor->regs[ARCH_FP];
	uint64_t found;

	if (cursor_read(cursor, cursor->regs[ARCH_SP] + UNSWITCHED_SP_AT, &found) &&
	    found - cursor->regs[ARCH_SP] < MAX_OWN_BYTES &&
	    returns_to_record(cursor, region, found))
		return found;
	found = 0;
	for (uint64_t sp = fp - WORD; fp - sp < MAX_CALLER_BYTES; sp -= WORD) {
		if (!was_left_at(cursor, region, sp) || !returns_to_record(cursor, region, sp))
			continue;
		if (found)
			return 0;
		found = sp;
	}
	return found;
}

/* These two give 0 if they can't tell. The size is what lies below the return address. */
static uint64_t sp_on_goroutine(struct cursor *cursor, const struct code_region *region, int size)
{
	const uint64_t sp = cursor->regs[ARCH_SP], own = cursor->regs[ARCH_FP] + WORD - size;
	const uint64_t noted = cursor->goroutine_sp;

	/*
	 * A callback can move the goroutine's stack, and the frame pointer that C saved is then
	 * stale.
	 */
	if (noted) {
		cursor->goroutine_sp = 0;
		cursor->known &= ~REG_BIT(ARCH_FP);
		return noted;
	}
	if (!cursor_knows(cursor, ARCH_FP))
		return 0;
	if (returns_to_record(cursor, region, sp + size))
		return sp;
	if (!size)
		return find_below_record(cursor, region);
	/* Those that have locals leave no address. */
	return size > WORD || own - sp < MAX_OWN_BYTES || was_left_at(cursor, region, own) ? own :
											     0;
}

/* A callback has a frame on each stack. The goroutine's seems to return to where that was left. */
static uint64_t sp_on_thread(struct cursor *cursor, const struct code_region *region, int size)
{
	const uint64_t sp = cursor->regs[ARCH_SP];

	if (was_left_at(cursor, region, sp + size + WORD))
		cursor->goroutine_sp = sp + size + WORD;
	/* A thread that C started borrows a goroutine that has no frames. */
	else if (rule_of_word(cursor, region, sp + size, false).kind != RULE_OUTERMOST)
		return sp;
	return cursor_knows(cursor, ARCH_FP) ? cursor->regs[ARCH_FP] + WORD - size : 0;
}

bool goroutine_switch(struct cursor *cursor, struct rule *rule, const struct code_region *region)
{
	const int size = rule->cfa_offset - WORD;
	uint64_t sp = 0, next;

	cursor_settle(cursor);
	cursor->known &= REG_BIT(ARCH_SP) | REG_BIT(ARCH_FP);
	if (cursor->switches++ < MAX_SWITCHES)
		sp = rule->flags & RULE_CALLS_BACK ? sp_on_thread(cursor, region, size) :
						     sp_on_goroutine(cursor, region, size);
	if (sp) {
		cursor->regs[ARCH_SP] = sp;
		cursor->lowest_sp = MIN(cursor->lowest_sp, sp);
		return true;
	}
	/* A frame record that was copied and does not fit may be on a stack that has been freed. */
	if (cursor_read(cursor, cursor->regs[ARCH_FP], &next) &&
	    cursor->regs[ARCH_FP] - cursor->regs[ARCH_SP] > MAX_CALLER_BYTES)
		*rule = (struct rule){ .kind = RULE_DEAD_END };
	else
		*rule = (struct rule){ .kind = RULE_NONE, .flags = RULE_SWITCHES };
	return false;
}
