// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * The input is a thread's registers and stack, and the CFI of one of its functions. The unwinder
 * must find the same frames with its rules cached, which opens its fast path, as without.
 */
#include "fuzz.h"

#include <sys/param.h>

#include "code.h"
#include "binary/cfi/frame_table.h"
#include "binary/cfi/rule.h"

#define STACK 0x7ffc00000000
#define MAX_WORDS 512

enum flag {
	FLAG_TRUNCATED = 1,
	FLAG_32BIT = 2,
	FLAG_SPLIT = 4, /* the copy has a hole */
	FLAG_SHORT = 8, /* it ends early, and only the chain goes on */
};

struct thread {
	uint64_t regs[ARCH_REG_COUNT], words[MAX_WORDS], chain[MAX_WORDS];
	size_t word_count;
	unsigned int flags, limit;
	struct stack_piece pieces[2];
	struct thread_state state;
};

/* Random numbers would seldom be addresses, so four bytes say what a word points to. */
static uint64_t take_word(struct input *input, const struct code *code, size_t place)
{
	unsigned int kind = input_number(input, 1), offset = input_number(input, 1);
	unsigned int number = input_number(input, 2);

	if (kind % 16 < CODE_REGIONS)
		return code_address(code, kind % 16, number, kind & 16 ? offset : offset % 8);
	if (kind % 16 < 13)
		return STACK + (place + offset % 32) * WORD;
	if (kind % 16 == 13)
		return STACK + (int16_t)number;
	return kind % 16 == 14 ? (uint64_t)(int8_t)offset : input_number(input, 8);
}

/* As the module does. */
static struct frame_chain follow_frame_pointers(struct thread *thread)
{
	struct frame_chain chain = { thread->chain, 1, STACK_INCOMPLETE };
	uint64_t fp = thread->regs[ARCH_FP];

	thread->chain[0] = thread->state.pc;
	for (size_t at; (at = (fp - STACK) / WORD) + 1 < thread->word_count;
	     fp = thread->words[at]) {
		if (chain.depth == MIN(thread->limit + 1, MAX_WORDS))
			return (struct frame_chain){ chain.frames, chain.depth, STACK_TRUNCATED };
		thread->chain[chain.depth++] = thread->words[at + 1];
	}
	chain.end = fp ? STACK_INCOMPLETE : STACK_WHOLE;
	return chain;
}

static void take_thread(struct thread *thread, struct input *input, const struct code *code)
{
	thread->flags = input_number(input, 1);
	thread->limit = 1 + input_number(input, 2) % DTP_MAX_FRAMES;
	thread->state = (struct thread_state){ .pc = take_word(input, code, 0),
					       .regs = thread->regs,
					       .reg_count = ARCH_REG_COUNT,
					       .is_32bit = thread->flags == FLAG_32BIT,
					       .pieces = thread->pieces,
					       .piece_count = ARRAY_SIZE(thread->pieces),
					       .pieces_truncated = thread->flags & FLAG_TRUNCATED };
	for (size_t i = 0; i < ARCH_REG_COUNT; i++)
		thread->regs[i] = take_word(input, code, 0);
	if (thread->flags >> 4)
		thread->regs[ARCH_SP] = STACK + (uint64_t)(thread->flags >> 5) * WORD;
	for (thread->word_count = 0; input->left && thread->word_count < MAX_WORDS;
	     thread->word_count++)
		thread->words[thread->word_count] = take_word(input, code, thread->word_count);
}

/* Alone in its memory, so that the sanitizer sees a read past either end. */
static struct stack_piece copy_piece(const struct thread *thread, size_t first, size_t end)
{
	size_t size = (end - first) * WORD;

	return (struct stack_piece){ STACK + first * WORD, size,
				     memcpy(xcalloc(size, 1), thread->words + first, size) };
}

static void capture(struct thread *thread)
{
	size_t end = thread->word_count / (thread->flags & FLAG_SHORT ? 4 : 1);
	size_t hole = thread->flags & FLAG_SPLIT ? end / 2 : end;

	thread->pieces[0] = copy_piece(thread, 0, hole);
	thread->pieces[1] = copy_piece(thread, MIN(hole + 1, end), end);
	thread->state.chain = follow_frame_pointers(thread);
}

static const struct code_region *find(void *context, uint64_t address)
{
	const struct code_region *regions = context;

	for (size_t i = 0; i < CODE_REGIONS; i++)
		if (region_holds(&regions[i], address))
			return &regions[i];
	return NULL;
}

static void require_same_frames(const struct unwound_stack *a, const struct unwound_stack *b)
{
	require(a->depth >= 1 && a->depth <= a->limit);
	require(a->depth == b->depth && a->end == b->end);
	for (uint32_t i = 0; i < a->depth; i++) {
		const struct unwound_frame *frame = &a->frames[i], *other = &b->frames[i];

		require(frame->address == other->address && frame->region == other->region &&
			frame->is_return == other->is_return);
		require(!i || region_holds(frame->region, frame->address - 1) ||
			region_holds(frame->region, frame->address));
	}
}

static void forget_rules(struct code *code)
{
	for (size_t i = 0; i < CODE_REGIONS; i++) {
		if (!code->regions[i].table)
			continue;
		rule_cache_deinit(frame_table_cache(code->regions[i].table));
		rule_cache_init(frame_table_cache(code->regions[i].table));
	}
}

/* Returns the depth. */
static uint32_t unwind_twice(struct thread *thread, struct code *code)
{
	static struct unwound_stack cold, warm;
	const struct code_finder finder = { find, .context = code->regions };

	capture(thread);
	cold.limit = warm.limit = thread->limit;
	forget_rules(code);
	unwind(&thread->state, &finder, &cold);
	unwind(&thread->state, &finder, &warm);
	require_same_frames(&cold, &warm);
	unwind_chain(&thread->state.chain, &finder, &warm);
	require(warm.depth >= 1 && warm.depth <= warm.limit);
	free((void *)thread->pieces[0].bytes);
	free((void *)thread->pieces[1].bytes);
	return cold.depth;
}

bool fuzz_one(const uint8_t *data, size_t size)
{
	struct input input = { data, size };
	size_t length = input_number(&input, 1) % 64;
	struct thread thread = {};
	struct code code;
	uint32_t depth;

	/* From the end, so that its length does not move the rest. */
	length = MIN(length, input.left);
	input.left -= length;
	code_init(&code, input.at + input.left, length);
	take_thread(&thread, &input, &code);
	depth = unwind_twice(&thread, &code);
	for (size_t i = 0; i < CODE_REGIONS; i++)
		if (code.regions[i].table && region_holds(&code.regions[i], thread.state.pc))
			frame_table_function_start(code.regions[i].table,
						   thread.state.pc - code.regions[i].bias);
	code_deinit(&code);
	return depth > 1;
}
