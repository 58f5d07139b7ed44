// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * CRuby. The execution context of a thread's current fiber is in a thread-local variable, and has
 * an array of control frames. Each runs an iseq, which is a piece of bytecode, or a C method.
 *
 * A native call of rb_vm_exec() runs a frame that is marked FINISH, and all that it calls, up to
 * the next such frame. YJIT's code keeps the same control frames, and one native frame for all.
 */
#include <sys/param.h>

#include "binary/cfi/frame_table.h"
#include "runtimes/ruby/build.h"
#include "runtimes/ruby/functions.h"
#include "unwind/cursor.h"

/* In the flags of a frame's environment. */
#define FRAME_KIND_MASK 0x7fff0001
#define FRAME_FINISH 0x20

enum frame_kind {
	FRAME_METHOD = 0x11110001,
	FRAME_BLOCK = 0x22220001,
	FRAME_CLASS = 0x33330001,
	FRAME_TOP = 0x44440001,
	FRAME_C_METHOD = 0x55550001,
	FRAME_C_BLOCK = 0x66660001,
	FRAME_EVAL = 0x77770001,
	FRAME_RESCUE = 0x78880001,
	FRAME_DUMMY = 0x79990001,
};

/* How far below the VM's stack the function that starts a thread or a fiber can have its sp. */
#define MAX_ENTRY_BYTES 512

/* YJIT's entry pushes r13, r12 and rbx. Its code may push a few values more around a call. */
#define JIT_CONTEXT_REGISTER 12
#define JIT_SAVED_REGISTERS 13, JIT_CONTEXT_REGISTER, 3
#define JIT_SAVED_WORDS 3
#define MAX_JIT_FRAME_WORDS 20

/* What pairs one of the sample's frames with native ones. */
struct place {
	uint64_t c_function;
	bool is_c, starts_call;
};

static uint64_t link_address(const struct runtime_sample *sample, uint32_t index)
{
	const struct unwound_frame *frame = &sample->native->frames[index];

	return frame->address - frame->is_return - sample->process->bias;
}

/* The next native call of rb_vm_exec(), or else the depth. */
static uint32_t next_loop(const struct runtime_sample *sample, uint32_t first)
{
	const struct ruby *ruby = sample->build;

	for (; first < sample->native->depth; first++)
		if (link_address(sample, first) - ruby->loop_start <
		    ruby->loop_end - ruby->loop_start)
			return first;
	return sample->native->depth;
}

static bool is_generated(const struct unwound_frame *frame)
{
	return frame->region && frame->region->is_generated;
}

/* Code that YJIT is patching is not executable, so the native stack may end just before it. */
static bool may_run_generated_code(const struct runtime_sample *sample)
{
	const struct unwound_stack *native = sample->native;
	uint32_t loop = next_loop(sample, 0);

	for (uint32_t i = 0; i < loop; i++)
		if (is_generated(&native->frames[i]))
			return true;
	return loop == native->depth && native->end == STACK_INCOMPLETE;
}

/* The YJIT of 3.1 fills a frame in after pushing it, while its caller is still what runs. */
static void add_lineless(struct runtime_sample *sample, struct script_function *function)
{
	const struct ruby *ruby = sample->build;
	uint64_t top = walk_pointer(sample, ruby->context, ruby->at.top_frame);

	if (function || walk_object(sample, ruby->frame) != top ||
	    !is_generated(&sample->native->frames[0]))
		script_add_frame(sample, function, 0, 0);
}

/*
 * The pc is past the start of the current instruction. YJIT stores it only before some calls, so in
 * the leaf it may be left over from anything. Elsewhere, one out of range shows a half-made frame.
 */
static void add_iseq_frame(struct runtime_sample *sample, struct script_function *function)
{
	const struct ruby *ruby = sample->build;
	uint64_t words = walk_number(sample, ruby->body, ruby->at.code_words, sizeof(uint32_t));
	uint64_t position = (walk_pointer(sample, ruby->frame, ruby->at.pc) -
			     walk_pointer(sample, ruby->body, ruby->at.code)) /
			    WORD;

	if (!sample->frame_count && may_run_generated_code(sample))
		add_lineless(sample, function);
	else if (!function || position > words)
		add_lineless(sample, NULL);
	else
		script_add_frame(sample, function,
				 script_line_at(function, position - (position > 0)), 0);
}

/* Adds the current control frame, unless it is one that only the VM has a use for. */
static struct place add_frame(struct runtime_sample *sample)
{
	const struct ruby *ruby = sample->build;
	uint64_t flags = walk_pointer(sample, ruby->env, ENV_FLAGS);
	struct script_function *function;

	switch (flags & FRAME_KIND_MASK) {
	case FRAME_C_METHOD:
		function = ruby_c_method(sample);
		add_lineless(sample, function);
		return (struct place){ function ? (uintptr_t)function->details : 0, .is_c = true };
	case FRAME_METHOD:
		add_iseq_frame(sample, ruby_method(sample));
		break;
	case FRAME_TOP:
		/* An extension's Init function runs under one that has no code. */
		if (walk_pointer(sample, ruby->frame, ruby->at.pc))
			add_iseq_frame(sample, ruby_iseq(sample));
		break;
	case FRAME_BLOCK:
	case FRAME_CLASS:
	case FRAME_EVAL:
	case FRAME_RESCUE:
		add_iseq_frame(sample, ruby_iseq(sample));
		break;
	case FRAME_C_BLOCK:
	case FRAME_DUMMY:
		break;
	default:
		add_lineless(sample, NULL);
		return (struct place){};
	}
	return (struct place){ .starts_call = flags & FRAME_FINISH };
}

/* The innermost call and its frame do not start or end at once, so pair from the root if we can. */
static void pair_with_calls(struct runtime_sample *sample, const struct place *places)
{
	const struct unwound_stack *native = sample->native;
	bool is_whole = (native->end == STACK_WHOLE || sample->reaches_entry) &&
			sample->script_end == STACK_WHOLE;
	uint32_t host = next_loop(sample, 0);
	int spare_calls = 0;

	for (uint32_t i = host; is_whole && i < native->depth; i = next_loop(sample, i + 1))
		spare_calls++;
	for (size_t i = 0; is_whole && i < sample->frame_count; i++)
		spare_calls -= places[i].starts_call;
	for (; spare_calls > 0; spare_calls--)
		host = next_loop(sample, host + 1);
	for (size_t i = 0; i < sample->frame_count; i++) {
		sample->frames[i].host = spare_calls ? 0 : host;
		if (places[i].starts_call && spare_calls)
			spare_calls++;
		else if (places[i].starts_call)
			host = next_loop(sample, host + 1);
	}
}

static bool is_in_function(const struct unwound_frame *frame, uint64_t function)
{
	const struct code_region *region = frame->region;

	return region && region->table &&
	       frame_table_function_start(region->table,
					  frame->address - frame->is_return - region->bias) ==
		       function - region->bias;
}

/* The caller of a C function, among the frames that host leads to before any more bytecode. */
static uint32_t find_caller(const struct runtime_sample *sample, uint64_t function, uint32_t host)
{
	const struct ruby *ruby = sample->build;

	for (uint32_t i = host; i--;) {
		if (link_address(sample, i) - ruby->loop_start < ruby->loop_end - ruby->loop_start)
			break;
		if (is_in_function(&sample->native->frames[i], function))
			return i + 1;
	}
	return host;
}

/*
 * A C method that is called by another goes just before its function, and so after the other's
 * native frames. If that function has ended in a jump, it stays with its caller.
 */
static void place_c_methods(struct runtime_sample *sample, const struct place *places)
{
	for (size_t i = sample->frame_count; i-- > 1;)
		if (places[i].is_c && places[i - 1].is_c)
			sample->frames[i - 1].host = find_caller(sample, places[i - 1].c_function,
								 sample->frames[i].host);
}

/*
 * The VM's stack is just above the native frames. Beyond it a fiber has nothing, and a thread only
 * the C library's start, which is too far away to have been copied.
 */
static bool reaches_entry(const struct runtime_sample *sample)
{
	const struct ruby *ruby = sample->build;
	const struct unwound_stack *native = sample->native;

	return native->depth && walk_pointer(sample, ruby->context, ruby->at.stack) -
						native->frames[native->depth - 1].sp <=
					MAX_ENTRY_BYTES;
}

/* A switch of fibers changes the context before the stack. Each context's tags are on its own. */
static bool is_switching(const struct runtime_sample *sample)
{
	const struct ruby *ruby = sample->build;
	const struct unwound_stack *native = sample->native;
	uint64_t tag = walk_pointer(sample, ruby->context, ruby->at.tag);

	return tag && sample_frame_holding(sample, tag, 0) == native->depth &&
	       (native->end == STACK_WHOLE || sample->reaches_entry);
}

static void add_ruby_frames(struct runtime_sample *sample)
{
	const struct ruby *ruby = sample->build;
	static struct place places[MAX_USER_FRAMES + 1];

	if (!walk_has(sample, ruby->context)) {
		if (sample->blocks[0] && next_loop(sample, 0) < sample->native->depth)
			sample->failure =
				"its threads' contexts are not where its C library should have them";
		return;
	}
	sample->reaches_entry = reaches_entry(sample);
	if (is_switching(sample)) {
		sample->script_end = STACK_INCOMPLETE;
		return;
	}
	while (walk_next(sample, ruby->frame)) {
		size_t index = sample->frame_count;

		places[index] = add_frame(sample);
	}
	pair_with_calls(sample, places);
	place_c_methods(sample, places);
}

static void leave_jit_frame(struct cursor *cursor, uint64_t return_slot)
{
	static const int saved[JIT_SAVED_WORDS] = { JIT_SAVED_REGISTERS };
	uint64_t sp = cursor->regs[ARCH_SP], slot = return_slot - WORD;

	/* With --yjit-perf it first pushes the frame pointer, and then the new one. */
	if (cursor_knows(cursor, ARCH_FP) && cursor->regs[ARCH_FP] == slot) {
		cursor_restore(cursor, ARCH_FP, slot, sp);
		slot -= FRAME_RECORD;
	}
	for (int i = 0; i < JIT_SAVED_WORDS && slot >= sp; i++, slot -= WORD)
		cursor_restore(cursor, saved[i], slot, sp);
	cursor->regs[ARCH_SP] = return_slot + WORD;
}

/*
 * YJIT's code is only ever called by the VM, and has the context in a register, but for the few
 * instructions that enter and leave it. A call leaves its return address at an odd word.
 */
static enum generated_step step_jit(struct runtime_sample *sample, struct cursor *cursor)
{
	const struct ruby *ruby = sample->build;
	const struct code_region *region = sample->native->frames[sample->native->depth - 1].region;
	uint64_t sp = cursor->regs[ARCH_SP], context = walk_object(sample, ruby->context), pc;
	bool is_entered = cursor_knows(cursor, JIT_CONTEXT_REGISTER) &&
			  cursor->regs[JIT_CONTEXT_REGISTER] == context;
	uint64_t last = sp + (uint64_t)(is_entered ? MAX_JIT_FRAME_WORDS : JIT_SAVED_WORDS) * WORD;

	if (!region->is_generated || !context || (!is_entered && cursor->is_return))
		return STEP_NOT_MINE;
	for (uint64_t slot = sp | WORD; slot <= last && cursor_read(cursor, slot, &pc);
	     slot += FRAME_RECORD) {
		if (pc - sample->process->bias - ruby->text_start >=
		    ruby->text_end - ruby->text_start)
			continue;
		leave_jit_frame(cursor, slot);
		cursor->pc = pc;
		return STEP_DONE;
	}
	return STEP_NOT_MINE;
}

const struct runtime ruby_runtime = {
	.name = "Ruby",
	.module = "[ruby]",
	.libraries = "libruby*",
	.marker = RUBY_MARKER,
	.open = ruby_open,
	.add_frames = add_ruby_frames,
	.step = step_jit,
};
