// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* What the unwinder remembers must never show: a stack that keeps changing, walked both ways. */
#include "unit.h"
#include "unwind/lookup.h"

#define STACK 0x7000
#define AT(word) (STACK + (word)*WORD)
#define KEY_BIAS (UINT64_C(1) << 63)
#define MAX_LIMIT 12

enum {
	ENTRY = 0x1010,
	FRAMED = 0x1020,
	FRAMELESS = 0x1030,
	USES_FP = 0x1040,
	OTHER_FRAMED = 0x1050,
	GO_FRAMELESS = 0x1060,
	JIT = 0x2010,
	DATA = FRAMED + (1 << 20), /* it shares that call's slots */
};

struct stack {
	uint64_t pc, sp, fp, words[14];
	uint64_t layout; /* from 1 */
	uint32_t copied, limit;
};

/* The second layout maps less of the same file, and the third another file in its place. */
static struct code_region files[] = {
	{ .start = 0x1000, .end = 0x2000, .key_bias = KEY_BIAS },
	{ .start = 0x1000, .end = OTHER_FRAMED - 1, .key_bias = KEY_BIAS },
	{ .start = 0x1000, .end = 0x2000, .key_bias = KEY_BIAS + (UINT64_C(1) << 32) },
};
static const struct code_region generated = { 0x2000, 0x3000, .is_generated = true };
static uint64_t jit_version;
static struct frames quick, slow;

static void set_rule(struct frame_table *table, uint64_t address, struct rule rule)
{
	*rule_cache_add(&table->cache, address) = rule;
	*rule_cache_add(&table->cache, address - 1) = rule;
}

static struct frame_table *make_table(uint8_t other_flags)
{
	struct frame_table *table = frame_table_create(NULL, NULL);
	struct rule rule = rule_after_pushing(WORD);

	set_rule(table, ENTRY, (struct rule){ .kind = RULE_OUTERMOST });
	set_rule(table, FRAMELESS, rule_after_pushing(0));
	set_rule(table, GO_FRAMELESS, (struct rule){ RULE_OFFSETS, RULE_GO });
	rule.fp_offset = -FRAME_RECORD;
	set_rule(table, USES_FP, rule);
	rule.flags = RULE_FROM_FP | RULE_KEEPS_FP;
	set_rule(table, FRAMED, rule);
	rule.flags = other_flags;
	set_rule(table, OTHER_FRAMED, rule);
	return table;
}

static int set_up(void **state)
{
	(void)state;
	files[0].table = files[1].table = make_table(RULE_FROM_FP | RULE_KEEPS_FP);
	files[2].table = make_table(0);
	return 0;
}

static int tear_down(void **state)
{
	(void)state;
	frame_table_destroy(files[0].table);
	frame_table_destroy(files[2].table);
	known_calls_deinit(&quick.known);
	return 0;
}

static const struct code_region *find(void *file, uint64_t address)
{
	if (region_holds(file, address))
		return file;
	return region_holds(&generated, address) ? &generated : NULL;
}

static uint64_t make_key(void *file, const struct code_region *region, uint64_t address,
			 bool is_return)
{
	bool is_other = region == file && region->table == files[2].table;

	if (region != file)
		return address + (jit_version << 32);
	return address + files[is_other ? 2 : 0].key_bias + (is_return ? KEY_RETURN : 0);
}

static void walk(const struct stack *stack, bool is_chain, struct frames *frames)
{
	/* Of just its size, so that ASan sees any read past the end. */
	size_t bytes = (size_t)stack->copied * WORD;
	uint64_t *words = memcpy(xcalloc(1, bytes), stack->words, bytes);
	uint64_t regs[ARCH_REG_COUNT] = { [ARCH_SP] = stack->sp, [ARCH_FP] = stack->fp };
	struct stack_piece piece = { STACK, bytes, (const uint8_t *)words };
	struct thread_state state = { stack->pc, regs, ARCH_REG_COUNT, false, &piece, 1, true };
	struct code_region file = files[stack->layout - 1];
	struct code_finder code = { find, make_key, &file, stack->layout };

	if (frames == &slow)
		file.key_bias = code.layout = 0;
	frames->limit = stack->limit;
	if (is_chain)
		unwind_chain(&(struct frame_chain){ stack->words, stack->copied }, &code, frames);
	else
		unwind(&state, &code, frames);
	free(words);
}

static void compare(const struct stack *stack, bool is_chain)
{
	walk(stack, is_chain, &quick);
	walk(stack, is_chain, &slow);
	assert_int_equal(quick.depth, slow.depth);
	assert_int_equal(quick.end, slow.end);
	assert_memory_equal(quick.addresses, slow.addresses, slow.depth * sizeof(uint64_t));
	assert_memory_equal(quick.keys, slow.keys, slow.depth * sizeof(uint64_t));
}

static bool was_recalled(void)
{
	return quick.keys != quick.walked.keys;
}

/* Often enough for all that can be learnt from it. */
static void learn(const struct stack *stack, bool is_chain)
{
	for (int i = 0; i < 17; i++)
		compare(stack, is_chain);
}

static void compare_after(const struct stack *known, const struct stack *changed, bool is_chain)
{
	learn(known, is_chain);
	compare(changed, is_chain);
}

static void change_words(const struct stack *known, bool is_chain)
{
	static const uint64_t values[] = { 0,	ENTRY, FRAMED, FRAMELESS, USES_FP, OTHER_FRAMED,
					   JIT, DATA,  AT(1),  AT(4),	  AT(7),   AT(10) };

	for (size_t i = 0; i < 3 + ARRAY_SIZE(known->words); i++) {
		for (each_row(value, values)) {
			struct stack changed = *known;
			uint64_t *registers[] = { &changed.pc, &changed.sp, &changed.fp };

			*(i < 3 ? registers[i] : &changed.words[i - 3]) = *value;
			compare_after(known, &changed, is_chain);
		}
	}
}

static void change_everything(const struct stack *known, bool is_chain)
{
	struct stack changed;

	change_words(known, is_chain);
	for (changed = *known; changed.layout <= ARRAY_SIZE(files); changed.layout++)
		compare_after(known, &changed, is_chain);
	for (changed = *known; changed.copied; changed.copied--)
		compare_after(known, &changed, is_chain);
	for (changed = *known; changed.limit; changed.limit--)
		compare_after(known, &changed, is_chain);
	learn(known, is_chain);
	jit_version++;
	compare(known, is_chain);
	assert_int_equal(quick.end, STACK_WHOLE);
}

static const struct stack mixed = {
	FRAMELESS,
	STACK,
	AT(1),
	{ FRAMED, 0, USES_FP, AT(7), FRAMELESS, OTHER_FRAMED, 0, 0, ENTRY, 0, 0, FRAMELESS, ENTRY },
	1,
	14,
	MAX_LIMIT,
};

static void a_trail_holds_only_while_all_that_it_read_does(void **state)
{
	(void)state;
	change_everything(&mixed, false);
	assert_true(was_recalled());
}

static void a_trail_outlasts_its_leaf_and_unused_words(void **state)
{
	struct stack changed = mixed;

	(void)state;
	changed.pc--;
	changed.words[1] = changed.words[6] = changed.words[7] = 12345;
	compare_after(&mixed, &changed, false);
	assert_true(was_recalled());
	assert_int_equal(quick.depth, 6);
}

static void generated_code_leaves_no_trail(void **state)
{
	const struct stack stack = { FRAMELESS, STACK, AT(1),	 { JIT, 0, FRAMELESS, ENTRY },
				     1,		4,     MAX_LIMIT };

	(void)state;
	change_everything(&stack, false);
	assert_false(was_recalled());
}

static void known_calls_do_not_change_a_chain(void **state)
{
	const struct stack stack = {
		.words = { FRAMED, FRAMED, OTHER_FRAMED, FRAMED, FRAMED, OTHER_FRAMED, JIT, FRAMED,
			   ENTRY },
		1,
		9,
		MAX_LIMIT,
	};

	(void)state;
	change_everything(&stack, true);
}

static void a_call_that_may_end_a_chain_is_not_known_to_carry_it_on(void **state)
{
	struct stack stack = { .words = { FRAMED, GO_FRAMELESS, FRAMED, ENTRY }, 1, 2, MAX_LIMIT };

	(void)state;
	learn(&stack, true);
	stack.copied = 4;
	compare(&stack, true);
	assert_int_equal(quick.depth, 2);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_trail_holds_only_while_all_that_it_read_does),
		cmocka_unit_test(a_trail_outlasts_its_leaf_and_unused_words),
		cmocka_unit_test(generated_code_leaves_no_trail),
		cmocka_unit_test(known_calls_do_not_change_a_chain),
		cmocka_unit_test(a_call_that_may_end_a_chain_is_not_known_to_carry_it_on),
	};

	return cmocka_run_group_tests(tests, set_up, tear_down);
}
