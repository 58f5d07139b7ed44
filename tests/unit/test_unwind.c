// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Made-up stacks under made-up rules: where each must end, and why. */
#include <dwarf.h>

#include "unit.h"
#include "binary/cfi/frame_table.h"
#include "binary/cfi/rule.h"
#include "unwind/unwind.h"

#define STACK 0x7000
#define AT(word) (STACK + (word)*WORD)
#define EXPRESSION(...) \
	{ \
		LOCATION_EXPRESSION, .expression = (const uint8_t[]){ __VA_ARGS__ }, \
				     .expression_size = sizeof((uint8_t[]){ __VA_ARGS__ }) \
	}

/* Each function has one rule, for its address and for the call before it. */
enum {
	ENTRY = 0x1010,
	FRAMED = 0x1020,
	FRAMELESS = 0x1030,
	USES_FP = 0x1040,
	SAVES_RBX = 0x1050,
	FROM_RBX = 0x1060,
	TRAMPOLINE = 0x1070,
	ENDLESS = 0x1080,
	JIT = 0x2010,
	DATA = 0x3010,
};

struct example {
	const char *name;
	uint64_t pc, fp, stack[8], chain[8];
	size_t copied; /* words, if the limit cut the copy */
	uint32_t limit;
	bool is_32bit;
	enum stack_end chain_end, end;
	uint64_t callers[8];
};

static const struct row from_rbx = {
	.cfa = { LOCATION_REGISTER, .reg = 3, .offset = 8 },
	.regs[ARCH_RETURN] = { LOCATION_CFA, .is_in_memory = true, .offset = -8 },
	.return_column = ARCH_RETURN,
};
static const struct row trampoline = {
	.cfa = EXPRESSION(DW_OP_breg7, 8, DW_OP_deref),
	.regs[ARCH_RETURN] = { LOCATION_REGISTER, .is_in_memory = true, .reg = 7 },
	.return_column = ARCH_RETURN,
};
static const struct row endless = { .cfa = EXPRESSION(DW_OP_skip, 0xfd, 0xff) };

static struct code_region regions[] = { { .start = 0x1000, .end = 0x2000 },
					{ .start = 0x2000, .end = 0x3000, .is_generated = true } };

static struct unwound_stack frames;

static void set_rule(uint64_t address, struct rule rule)
{
	*rule_cache_add(frame_table_cache(regions[0].table), address) = rule;
	*rule_cache_add(frame_table_cache(regions[0].table), address - 1) = rule;
}

static int set_up(void **state)
{
	struct rule rule = rule_after_pushing(WORD);

	(void)state;
	regions[0].table = frame_table_create(NULL, NULL);
	set_rule(ENTRY, (struct rule){ .kind = RULE_OUTERMOST });
	set_rule(FRAMELESS, rule_after_pushing(0));
	rule.saved.words[0] = -2;
	set_rule(SAVES_RBX, rule);
	rule.saved.words[0] = 0;
	rule.fp_offset = -FRAME_RECORD;
	set_rule(USES_FP, rule);
	rule.flags = RULE_FROM_FP | RULE_KEEPS_FP;
	set_rule(FRAMED, rule);
	set_rule(FROM_RBX, (struct rule){ RULE_GENERAL, .row = &from_rbx });
	set_rule(ENDLESS, (struct rule){ RULE_GENERAL, .row = &endless });
	set_rule(TRAMPOLINE,
		 (struct rule){ RULE_GENERAL, RULE_SIGNAL | RULE_INTERRUPTS | RULE_SWITCHES,
				.row = &trampoline });
	return 0;
}

static int tear_down(void **state)
{
	(void)state;
	frame_table_destroy(regions[0].table);
	return 0;
}

static const struct code_region *find(void *context, uint64_t address)
{
	(void)context;
	for (each_row(region, regions))
		if (address >= region->start && address < region->end)
			return region;
	return NULL;
}

static uint32_t length(const uint64_t *addresses)
{
	uint32_t count = 0;

	while (addresses[count])
		count++;
	return count;
}

static void check(const struct example *example, bool has_bytes)
{
	uint64_t regs[ARCH_REG_COUNT] = { [ARCH_SP] = STACK, [ARCH_FP] = example->fp };
	struct stack_piece piece = { STACK,
				     example->copied ? example->copied * WORD :
						       sizeof(example->stack),
				     (const uint8_t *)example->stack };
	struct thread_state state = {
		example->pc,	 regs,
		ARCH_REG_COUNT,	 example->is_32bit,
		&piece,		 1,
		example->copied, { example->chain, length(example->chain), example->chain_end }
	};
	struct code_finder code = { find };

	frames.limit = example->limit ?: 16;
	if (has_bytes)
		unwind(&state, &code, &frames);
	else
		unwind_chain(&state.chain, &code, &frames);
	if (frames.end != example->end || frames.depth != length(example->callers) + 1)
		fail_msg("%s: %u frames, end %d", example->name, frames.depth, frames.end);
	for (uint32_t i = 1; i < frames.depth; i++) {
		uint64_t caller = example->callers[i - 1];

		assert_int_equal(frames.frames[i].address, caller);
		assert_ptr_equal(frames.frames[i].region, find(NULL, caller));
		assert_int_equal(frames.frames[i].is_return, caller != TRAMPOLINE);
	}
	assert_ptr_equal(frames.frames[0].region, find(NULL, frames.frames[0].address));
	assert_false(frames.frames[0].is_return);
}

#define WHOLE(...) .end = STACK_WHOLE, .callers = { __VA_ARGS__ }
#define TRUNCATED(...) .end = STACK_TRUNCATED, .callers = { __VA_ARGS__ }
#define INCOMPLETE(...) .end = STACK_INCOMPLETE, .callers = { __VA_ARGS__ }

static void test_rules_and_limits(void **state)
{
	static const struct example examples[] = {
		{ "at the limit",
		  FRAMELESS,
		  0,
		  { FRAMELESS, ENTRY },
		  .limit = 3,
		  WHOLE(FRAMELESS, ENTRY) },
		{ "over it", FRAMELESS, 0, { FRAMELESS, ENTRY }, .limit = 2, TRUNCATED(FRAMELESS) },
		{ "few bytes",
		  FRAMELESS,
		  0,
		  { FRAMELESS, ENTRY },
		  .copied = 1,
		  TRUNCATED(FRAMELESS) },
		{ "32 bits", FRAMELESS, 0, { ENTRY }, .is_32bit = true, INCOMPLETE(0) },
		{ "a leaf in no region", DATA, AT(0), { 0, ENTRY }, INCOMPLETE(0) },
		{ "a return to data", FRAMELESS, 0, { DATA, ENTRY }, INCOMPLETE(0) },
		{ "a return to zero", FRAMELESS, 0, { 0 }, INCOMPLETE(0) },
		{ "a saved rbx",
		  SAVES_RBX,
		  0,
		  { AT(4), FROM_RBX, 0, 0, ENTRY },
		  WHOLE(FROM_RBX, ENTRY) },
		{ "a lost rbx",
		  SAVES_RBX,
		  AT(2),
		  { AT(4), JIT, 0, FROM_RBX, ENTRY },
		  INCOMPLETE(JIT, FROM_RBX) },
		{ "a branch", ENDLESS, 0, { ENTRY }, INCOMPLETE(0) },
		{ "a signal's cycle", TRAMPOLINE, 0, { TRAMPOLINE, AT(0) }, INCOMPLETE(0) },
	};

	(void)state;
	for (each_row(example, examples))
		check(example, true);
}

static void test_frame_pointers(void **state)
{
	static const struct example examples[] = {
		{ "sound",
		  JIT,
		  AT(0),
		  { AT(2), JIT, 0, FRAMELESS, ENTRY },
		  WHOLE(JIT, FRAMELESS, ENTRY) },
		{ "a caller that keeps none",
		  JIT,
		  AT(2),
		  { AT(2), JIT, 0, FRAMELESS, ENTRY },
		  INCOMPLETE(FRAMELESS, ENTRY) },
		{ "a prologue", JIT, AT(2), { JIT, 0, 0, ENTRY }, INCOMPLETE(ENTRY) },
		{ "a stale address", JIT, AT(2), { 0, JIT, 0, ENTRY }, WHOLE(ENTRY) },
		{ "zero", JIT, AT(0), { 0, JIT }, INCOMPLETE(JIT) },
		{ "text", JIT, 0x6f6c6c6568202020, .copied = 8, INCOMPLETE(0) },
		{ "unmapped", JIT, AT(100), INCOMPLETE(0) },
		{ "wrapping", JIT, -WORD, INCOMPLETE(0) },
		{ "unaligned", JIT, AT(0) + 1, { 0, ENTRY << 8 }, INCOMPLETE(0) },
		{ "a loop", JIT, AT(0), { AT(0), JIT }, INCOMPLETE(JIT) },
		{ "a cycle", JIT, AT(0), { AT(2), JIT, AT(0), JIT }, INCOMPLETE(JIT, JIT) },
		{ "a cycle by CFI", FRAMED, AT(0), { AT(0), FRAMED }, INCOMPLETE(FRAMED) },
	};

	(void)state;
	for (each_row(example, examples))
		check(example, true);
}

static void test_past_the_copy(void **state)
{
	static const struct example examples[] = {
		{ "to the entry",
		  FRAMED,
		  AT(0),
		  { AT(4), FRAMED },
		  { FRAMED, FRAMED, JIT, ENTRY },
		  2,
		  WHOLE(FRAMED, JIT, ENTRY) },
		{ "to another use",
		  FRAMED,
		  AT(4),
		  { 0 },
		  { FRAMED, USES_FP, ENTRY },
		  2,
		  TRUNCATED(USES_FP) },
		{ "another chain",
		  FRAMED,
		  AT(0),
		  { AT(4), FRAMED },
		  { FRAMED, JIT, ENTRY },
		  2,
		  TRUNCATED(FRAMED) },
		{ "no record",
		  FRAMELESS,
		  AT(4),
		  { FRAMELESS },
		  { FRAMELESS, ENTRY },
		  1,
		  TRUNCATED(FRAMELESS) },
	};

	(void)state;
	for (each_row(example, examples))
		check(example, true);
}

static void test_the_chain_alone(void **state)
{
	static const struct example examples[] = {
		{ "whole", .chain = { FRAMED, JIT, ENTRY, JIT }, .limit = 3, WHOLE(JIT, ENTRY) },
		{ "over the limit", .chain = { FRAMED, JIT, ENTRY }, .limit = 2, TRUNCATED(JIT) },
		{ "cut", .chain = { JIT, JIT }, .chain_end = STACK_TRUNCATED, TRUNCATED(JIT) },
		{ "a mere zero", .chain = { JIT, FRAMED }, INCOMPLETE(FRAMED) },
		{ "data", .chain = { JIT, DATA, ENTRY }, INCOMPLETE(0) },
		{ "the leaf's own use", .chain = { USES_FP, FRAMED, ENTRY }, INCOMPLETE(0) },
		{ "a caller's own use", .chain = { FRAMED, USES_FP, ENTRY }, INCOMPLETE(USES_FP) },
		{ "known calls", .chain = { FRAMED, FRAMED, FRAMED, FRAMED, ENTRY },
		  WHOLE(FRAMED, FRAMED, FRAMED, ENTRY) },
		{ "known calls over the limit", .chain = { FRAMED, FRAMED, FRAMED, FRAMED, ENTRY },
		  .limit = 3, TRUNCATED(FRAMED, FRAMED) },
		{ "known calls to a zero", .chain = { FRAMED, FRAMED, FRAMED },
		  INCOMPLETE(FRAMED, FRAMED) },
		{ "known calls around another use",
		  .chain = { FRAMED, FRAMED, USES_FP, FRAMED, ENTRY },
		  INCOMPLETE(FRAMED, USES_FP) },
		{ "data in a known call's slot",
		  .chain = { FRAMED, FRAMED, FRAMED + (1 << 20), FRAMED, ENTRY },
		  INCOMPLETE(FRAMED) },
		{ "a missing caller", .chain = { FRAMELESS, FRAMED, ENTRY },
		  INCOMPLETE(FRAMED, ENTRY) },
	};

	(void)state;
	for (each_row(example, examples))
		check(example, false);
}

static void test_a_register_saved_a_thousand_frames_down(void **state)
{
	static uint64_t words[1004] = { AT(1003) };
	uint64_t regs[ARCH_REG_COUNT] = { [ARCH_SP] = STACK };
	struct stack_piece piece = { STACK, sizeof(words), (uint8_t *)words };

	(void)state;
	frames.limit = ARRAY_SIZE(words);
	for (size_t i = 1; i <= 1000; i++)
		words[i] = FRAMELESS;
	words[1001] = FROM_RBX;
	words[1003] = ENTRY;
	unwind(&(struct thread_state){ SAVES_RBX, regs, ARCH_REG_COUNT, .pieces = &piece,
				       .piece_count = 1 },
	       &(struct code_finder){ .find = find }, &frames);
	assert_int_equal(frames.depth, 1003);
	assert_int_equal(frames.end, STACK_WHOLE);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_rules_and_limits),
		cmocka_unit_test(test_frame_pointers),
		cmocka_unit_test(test_past_the_copy),
		cmocka_unit_test(test_the_chain_alone),
		cmocka_unit_test(test_a_register_saved_a_thousand_frames_down),
	};

	return cmocka_run_group_tests(tests, set_up, tear_down);
}
