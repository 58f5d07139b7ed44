// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * HotSpot. Java's frames are on the native stack, so there is no walk: each is unwound and named in
 * one step. A compiled frame has a size that its blob gives, and an interpreted one has a frame
 * pointer, under which are its method and its place in the bytecodes.
 */
#include <search.h>
#include <stdlib.h>

#include "runtimes/hotspot/jvm.h"
#include "unwind/cursor.h"

/* A JVM that cannot be read may only be starting, or have ended. */
#define QUIET_ATTEMPTS 3

/* By DWARF number. */
#define RAX 0
#define RBX 3
#define R13 13

/* An interpreted frame, in bytes below its frame pointer. */
#define CALLER_SP 8
#define METHOD 24
#define BYTECODE 64
#define FIXED_PART 72

/* The most that arguments and locals can put between a return address and the caller's frame. */
#define MAX_EXTENSION (16 << 10)

static uint64_t register_or_zero(const struct cursor *cursor, int reg)
{
	return cursor_knows(cursor, reg) ? cursor->regs[reg] : 0;
}

static uint64_t word_or_zero(struct cursor *cursor, uint64_t address)
{
	uint64_t word;

	return cursor_read(cursor, address, &word) ? word : 0;
}

static void add_frame(struct jvm *jvm, struct script_function *function, uint32_t line)
{
	script_add_frame(jvm->sample, function, line, jvm->sample->native->depth - 1);
}

static const struct site *return_site(struct jvm *jvm, uint64_t pc)
{
	return vm_heap_of(&jvm->vm, pc) ? site_at(jvm, pc, true) : NULL;
}

/* Java's code preserves no register but the frame pointer. */
static bool move_to(struct cursor *cursor, uint64_t pc, uint64_t sp)
{
	cursor->pc = pc;
	cursor->regs[ARCH_SP] = sp;
	cursor->known &= REG_BIT(ARCH_SP) | REG_BIT(ARCH_FP);
	return true;
}

static bool return_to(struct jvm *jvm, struct cursor *cursor, uint64_t pc, uint64_t sp)
{
	return return_site(jvm, pc) && move_to(cursor, pc, sp);
}

static bool step_by_rule(struct jvm *jvm, struct cursor *cursor, const struct site *site)
{
	const struct rule *rule = &site->rule;
	uint64_t sp = cursor->regs[ARCH_SP], pc;
	uint64_t cfa = (rule->flags & RULE_FROM_FP ? register_or_zero(cursor, ARCH_FP) : sp) +
		       rule->cfa_offset;

	if (rule->kind != RULE_OFFSETS || cfa <= sp || !cursor_read(cursor, cfa - WORD, &pc))
		return false;
	if (rule->fp_offset)
		cursor_restore(cursor, ARCH_FP, cfa + rule->fp_offset, sp);
	/* Only a stub is called from outside the code cache. */
	if (site->blob->kind == BLOB_STUB && !vm_heap_of(&jvm->vm, pc))
		return move_to(cursor, pc, cfa);
	return return_to(jvm, cursor, pc, cfa);
}

/* A frame that is to be deoptimised returns to a handler, and keeps the true address in a slot. */
static const struct site *original_site(struct jvm *jvm, struct cursor *cursor,
					const struct site *site)
{
	const struct blob *blob = site->blob;

	if (cursor->pc != blob->deopt_handlers[0] && cursor->pc != blob->deopt_handlers[1])
		return site;
	site = return_site(jvm, word_or_zero(cursor, cursor->regs[ARCH_SP] + blob->original_pc));
	return site && site->blob == blob ? site : NULL;
}

static bool step_compiled(struct jvm *jvm, struct cursor *cursor, const struct site *site)
{
	site = original_site(jvm, cursor, site);
	if (!site)
		return false;
	for (const struct scope *scope = site->scope; scope; scope = scope->caller)
		add_frame(jvm, scope->function, scope->line);
	if (!site->scope)
		add_frame(jvm, NULL, 0);
	if (!site->scope && site->blob->function)
		add_frame(jvm, site->blob->function, 0);
	script_replace_host(jvm->sample);
	return step_by_rule(jvm, cursor, site);
}

/* The register's value if it can be the caller's stack pointer, or else 0. */
static uint64_t caller_sp_in(const struct cursor *cursor, int reg)
{
	uint64_t value = register_or_zero(cursor, reg);

	return value - cursor->regs[ARCH_SP] < MAX_EXTENSION ? value : 0;
}

/*
 * On the way into an interpreted method, r13 has the caller's stack pointer. The return address is
 * on top of the stack, or in rax while room is made under it, or at last above the frame pointer.
 */
static bool step_entering(struct jvm *jvm, struct cursor *cursor, uint64_t caller_sp)
{
	uint64_t sp = cursor->regs[ARCH_SP], top = word_or_zero(cursor, sp);

	return return_to(jvm, cursor, top, caller_sp) ||
	       return_to(jvm, cursor, register_or_zero(cursor, RAX), caller_sp) ||
	       (top == cursor->regs[ARCH_FP] &&
		return_to(jvm, cursor, word_or_zero(cursor, sp + WORD), caller_sp));
}

/* On the way out it is in rbx, and the return address is popped into r13. */
static bool step_leaving(struct jvm *jvm, struct cursor *cursor, uint64_t caller_sp)
{
	return return_to(jvm, cursor, register_or_zero(cursor, R13), caller_sp) ||
	       return_to(jvm, cursor, word_or_zero(cursor, cursor->regs[ARCH_SP]), caller_sp);
}

/* Whether a compiled frame that started there would end in a return address. */
static bool frame_fits(struct jvm *jvm, struct cursor *cursor, const struct site *site, uint64_t sp)
{
	return sp && return_site(jvm, word_or_zero(cursor, sp + site->blob->frame_bytes - WORD));
}

/* Partway through, an adapter puts its caller's stack pointer in r13. Before, r13 may be stale. */
static bool step_adapter(struct jvm *jvm, struct cursor *cursor)
{
	uint64_t sp = cursor->regs[ARCH_SP], saved = caller_sp_in(cursor, R13);
	uint64_t pc = word_or_zero(cursor, sp), unmoved = sp + WORD;
	const struct site *caller = return_site(jvm, pc);

	/* It calls the JVM to patch its caller, with r13 at the return address. */
	if (cursor->is_return)
		return saved && return_to(jvm, cursor, word_or_zero(cursor, saved), saved + WORD);
	if (!caller) {
		pc = cursor->regs[RAX];
		unmoved = sp;
		caller = return_site(jvm, pc);
	}
	if (!caller)
		return false;
	if (!caller->has_method || saved == unmoved)
		return move_to(cursor, pc, unmoved);
	if (!frame_fits(jvm, cursor, caller, saved))
		return frame_fits(jvm, cursor, caller, unmoved) && move_to(cursor, pc, unmoved);
	return !frame_fits(jvm, cursor, caller, unmoved) && move_to(cursor, pc, saved);
}

/* The frame record is not at the caller's stack pointer: the locals are in between. */
static bool leave_interpreted(struct jvm *jvm, struct cursor *cursor)
{
	uint64_t fp = cursor->regs[ARCH_FP], sp = register_or_zero(cursor, R13), pc;

	if (fp != cursor->regs[ARCH_SP] && !cursor_read(cursor, fp - CALLER_SP, &sp))
		return false;
	return sp > fp && cursor_read(cursor, fp + WORD, &pc) &&
	       cursor_read(cursor, fp, &cursor->regs[ARCH_FP]) && return_to(jvm, cursor, pc, sp);
}

/* A native method has no bytecodes, and points to where they would be. */
static bool has_bytecode(const struct method *method, uint64_t address)
{
	return method && address - method->bytecodes < (method->size ?: 1);
}

/* The running method has its place in r13, and saves it in its frame before a call. */
static bool step_interpreted(struct jvm *jvm, struct cursor *cursor)
{
	uint64_t fp = register_or_zero(cursor, ARCH_FP), sp = cursor->regs[ARCH_SP], address;
	uint64_t bytecode = register_or_zero(cursor, R13);
	const struct method *method = NULL;
	bool is_framed = fp >= sp && cursor_read(cursor, fp - METHOD, &address);

	if (!cursor->is_return && fp - sp < FIXED_PART)
		return leave_interpreted(jvm, cursor);
	if (is_framed)
		method = method_at(jvm, address);
	if (!has_bytecode(method, bytecode)) {
		if (!cursor->is_return && caller_sp_in(cursor, R13) &&
		    step_entering(jvm, cursor, caller_sp_in(cursor, R13)))
			return true;
		if (!cursor->is_return && caller_sp_in(cursor, RBX) &&
		    step_leaving(jvm, cursor, caller_sp_in(cursor, RBX)))
			return true;
		if (!is_framed || !cursor_read(cursor, fp - BYTECODE, &bytecode))
			return false;
	}
	if (has_bytecode(method, bytecode) || (method && !method->size && !bytecode))
		add_frame(jvm, method->function,
			  script_line_at(method->function, bytecode - method->bytecodes));
	else
		add_frame(jvm, NULL, 0);
	script_replace_host(jvm->sample);
	return leave_interpreted(jvm, cursor);
}

static bool step_site(struct jvm *jvm, struct cursor *cursor, const struct site *site)
{
	if (site->blob->kind == BLOB_INTERPRETER)
		return step_interpreted(jvm, cursor);
	if (site->blob->kind == BLOB_ADAPTER)
		return step_adapter(jvm, cursor);
	return site->has_method ? step_compiled(jvm, cursor, site) :
				  step_by_rule(jvm, cursor, site);
}

static struct jvm *create_jvm(struct runtime_sample *sample)
{
	struct jvm *jvm = script_alloc(sample, sizeof(*jvm));

	table_init(&jvm->methods, 1);
	table_init(&jvm->scopes, 1);
	table_init(&jvm->sites, 1);
	return jvm;
}

/* NULL until its tables have been read. That is tried again, less and less often. */
static struct jvm *find_jvm(struct runtime_sample *sample)
{
	struct jvm *jvm = sample->process->state ?: create_jvm(sample);

	sample->process->state = jvm;
	jvm->sample = sample;
	if (!jvm->attempts || (jvm->failure && sample->round >= jvm->retry_round)) {
		jvm->failure = vm_read(sample, &jvm->vm);
		jvm->retry_round = sample->round + ++jvm->attempts;
	}
	if (jvm->attempts > QUIET_ATTEMPTS)
		sample->failure = jvm->failure;
	return jvm->failure ? NULL : jvm;
}

static enum generated_step step_java(struct runtime_sample *sample, struct cursor *cursor)
{
	const struct unwound_frame *frame = &sample->native->frames[sample->native->depth - 1];
	struct jvm *jvm = frame->region->is_generated ? find_jvm(sample) : NULL;
	const struct site *site;

	if (!jvm || !vm_heap_of(&jvm->vm, cursor->pc))
		return STEP_NOT_MINE;
	site = site_at(jvm, cursor->pc, cursor->is_return);
	return site && step_site(jvm, cursor, site) ? STEP_DONE : STEP_FAILED;
}

/* The steps have added them. */
static void add_java_frames(struct runtime_sample *sample)
{
	(void)sample;
}

static void keep_blob(void *blob)
{
	(void)blob;
}

static void forget_jvm(void *state)
{
	struct jvm *jvm = state;

	table_deinit(&jvm->methods);
	table_deinit(&jvm->scopes);
	table_deinit(&jvm->sites);
	tdestroy(jvm->blobs, keep_blob);
}

const struct runtime hotspot_runtime = {
	.name = "Java",
	.module = "[java]",
	.libraries = "libjvm.so",
	.marker = "AsyncGetCallTrace",
	.open = vm_open,
	.add_frames = add_java_frames,
	.step = step_java,
	.forget = forget_jvm,
};
