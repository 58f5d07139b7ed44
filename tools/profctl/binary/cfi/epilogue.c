// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "binary/cfi/epilogue.h"

#include <stdlib.h>

#include "base/memory.h"
#include "base/table.h"
#include "binary/cfi/emulation.h"

#define SP X86_NUMBER(RSP)
#define FP X86_NUMBER(RBP)
#define MAX_INSTRUCTIONS 4000
#define MAX_FORKS 128
#define MAX_FRAME_BYTES (1 << 30)
#define CALL_ALIGNMENT 16

/* x86-64's numbers, whatever this machine is. */
#define SYSCALL_SIGRETURN 15
#define SYSCALL_EXIT 60
#define SYSCALL_EXIT_GROUP 231

struct path {
	uint64_t pc;
	struct symbolic sp_at_call; /* the last one */
	struct emulation state;
};

struct search {
	const struct bare_code *code;
	ZydisDecoder decoder;
	struct table seen; /* the stack pointer, by PC */
	struct path *forks;
	size_t fork_count, fork_capacity;
	struct rule rule;
};

enum outcome {
	GOES_ON,
	DEAD_END,
	FINISHED, /* with or without a rule */
};

/* Where the path has a register from, counted from the CFA. 0 if it is not from the frame. */
static int64_t saved_at(const struct path *path, int reg, struct symbolic cfa)
{
	struct symbolic value = path->state.regs[reg];

	if (value.kind != LOADED || value.base != cfa.base || value.offset >= cfa.offset ||
	    value.offset < cfa.offset - MAX_FRAME_BYTES)
		return 0;
	return value.offset - cfa.offset;
}

/* After a call that never returns comes another function, whose return is a word out of line. */
static bool ran_past_its_end(const struct path *path, struct symbolic cfa)
{
	return path->sp_at_call.kind == SUM && path->sp_at_call.base == cfa.base &&
	       ((uint64_t)cfa.offset - path->sp_at_call.offset) % CALL_ALIGNMENT;
}

static enum outcome leave_function(struct search *search, const struct path *path)
{
	static const int saved[] = { X86_NUMBER(RBX), X86_NUMBER(R12), X86_NUMBER(R13),
				     X86_NUMBER(R14), X86_NUMBER(R15) };
	struct symbolic cfa = emulation_load(&path->state, path->state.regs[SP]);
	struct rule rule = { .kind = RULE_OFFSETS, .return_offset = -WORD };

	if (cfa.kind != LOADED || (cfa.base != SP && cfa.base != FP) || cfa.offset < 0 ||
	    cfa.offset > MAX_FRAME_BYTES)
		return DEAD_END;
	cfa.offset += WORD;
	rule.cfa_offset = cfa.offset;
	rule.fp_offset = saved_at(path, FP, cfa);
	if (ran_past_its_end(path, cfa) ||
	    (!rule.fp_offset &&
	     !symbolic_equal(path->state.regs[FP], (struct symbolic){ SUM, FP, 0 })))
		return DEAD_END;
	rule.flags = (cfa.base == FP ? RULE_FROM_FP : 0) |
		     (rule.fp_offset == -FRAME_RECORD ? RULE_KEEPS_FP : 0);
	for (size_t i = 0; i < ARRAY_SIZE(saved); i++) {
		int64_t words = saved_at(path, saved[i], cfa) / WORD;

		rule.saved.words[i] = words >= INT8_MIN ? words : 0;
	}
	search->rule = rule;
	return FINISHED;
}

/* Two depths of the stack at one instruction mean a loop that pushes, which we cannot count. */
static enum outcome visit(struct search *search, const struct path *path)
{
	const struct symbolic sp = path->state.regs[SP];
	const struct table_key key = table_key(&path->pc, 1);
	const uint64_t *seen = table_find(&search->seen, &key);
	uint64_t *row;

	if (seen)
		return sp.kind == SUM && seen[0] == sp.base + 1U && seen[1] != (uint64_t)sp.offset ?
			       FINISHED :
			       DEAD_END;
	if (search->seen.row_count == MAX_INSTRUCTIONS)
		return FINISHED;
	row = table_add(&search->seen, &key);
	row[0] = sp.kind == SUM ? sp.base + 1 : 0;
	row[1] = sp.offset;
	return GOES_ON;
}

/* A loop is gone round before it is left, so that visit() sees what it does to the stack. */
static void branch(struct search *search, struct path *path, uint64_t target)
{
	uint64_t later = target < path->pc ? path->pc : target;

	if (search->fork_count < MAX_FORKS) {
		search->forks = xgrow(search->forks, &search->fork_capacity, search->fork_count + 1,
				      sizeof(*search->forks));
		search->forks[search->fork_count] = *path;
		search->forks[search->fork_count++].pc = later;
	}
	if (later != target)
		path->pc = target;
}

/* To a function with CFI, or through the GOT, it is a tail call. Through a register, who knows? */
static enum outcome jump(struct search *search, struct path *path, const ZydisDecodedOperand *to)
{
	if (to->type == ZYDIS_OPERAND_TYPE_MEMORY && to->mem.base == ZYDIS_REGISTER_RIP)
		return leave_function(search, path);
	if (to->type != ZYDIS_OPERAND_TYPE_IMMEDIATE)
		return DEAD_END;
	path->pc += to->imm.value.s;
	return bare_code_find(search->code, path->pc) ? GOES_ON : leave_function(search, path);
}

static bool stops(const struct path *path, const ZydisDecodedInstruction *instruction)
{
	struct symbolic number = path->state.regs[X86_NUMBER(RAX)];

	switch (instruction->mnemonic) {
	case ZYDIS_MNEMONIC_SYSCALL:
		return number.kind == CONSTANT &&
		       (number.offset == SYSCALL_SIGRETURN || number.offset == SYSCALL_EXIT ||
			number.offset == SYSCALL_EXIT_GROUP);
	case ZYDIS_MNEMONIC_HLT:
	case ZYDIS_MNEMONIC_INT3:
	case ZYDIS_MNEMONIC_UD2:
		return true;
	default:
		return false;
	}
}

static enum outcome execute(struct search *search, struct path *path)
{
	const struct span *span = bare_code_find(search->code, path->pc);
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	ZydisDecodedInstruction instruction;
	size_t at = span ? path->pc - span->address : 0;

	if (!span ||
	    ZYAN_FAILED(ZydisDecoderDecodeFull(&search->decoder, span->bytes + at, span->size - at,
					       &instruction, operands)) ||
	    stops(path, &instruction))
		return DEAD_END;
	path->pc += instruction.length;
	if (instruction.meta.category == ZYDIS_CATEGORY_RET)
		return leave_function(search, path);
	if (instruction.meta.category == ZYDIS_CATEGORY_UNCOND_BR)
		return jump(search, path, operands);
	if (instruction.meta.category == ZYDIS_CATEGORY_CALL)
		path->sp_at_call = path->state.regs[SP];
	if (!emulation_step(&path->state, &instruction, operands))
		return DEAD_END;
	if (instruction.meta.category == ZYDIS_CATEGORY_COND_BR &&
	    instruction.operand_count_visible)
		branch(search, path, path->pc + operands->imm.value.s);
	return GOES_ON;
}

struct rule epilogue_rule(const struct bare_code *code, uint64_t pc, bool is_return)
{
	struct search search = { .code = code };
	struct path path = { .pc = pc };

	if (!ARCH_IS_X86 || !bare_code_find(code, pc))
		return search.rule;
	ZydisDecoderInit(&search.decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	table_init(&search.seen, 2);
	emulation_init(&path.state);
	if (is_return)
		path.sp_at_call = path.state.regs[SP];
	for (;;) {
		enum outcome outcome = visit(&search, &path) ?: execute(&search, &path);

		if (outcome == FINISHED || (outcome == DEAD_END && !search.fork_count))
			break;
		if (outcome == DEAD_END)
			path = search.forks[--search.fork_count];
	}
	table_deinit(&search.seen);
	free(search.forks);
	return search.rule;
}
