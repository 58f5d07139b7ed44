// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* In order: keeping the code, emulating one instruction, and the search for a path to a return. */
#include "binary/cfi/x86_64/bare_code.h"

#include <Zydis/Zydis.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/memory.h"
#include "base/table.h"

#define SMALL_TEXT (256U << 10)
#define MAX_ALIGNMENT 64
#define MAX_SPANS 4096
#define MAX_BYTES (32 * MIB)

static void keep(struct bare_code *code, Elf *elf, const GElf_Shdr *text, uint64_t start,
		 uint64_t end)
{
	Elf_Data *data;

	if (code->count == MAX_SPANS || end - start > MAX_BYTES - code->bytes)
		return;
	data = elf_getdata_rawchunk(elf, text->sh_offset + (start - text->sh_addr), end - start,
				    ELF_T_BYTE);
	if (!data)
		return;
	code->spans = xgrow(code->spans, &code->capacity, code->count + 1, sizeof(*code->spans));
	code->spans[code->count++] = (struct span){ start, data->d_size, data->d_buf };
	code->bytes += data->d_size;
}

/* A tiny function can hide there, but to look would be to read the whole of a large file. */
static bool may_be_padding(uint64_t start, uint64_t end)
{
	return end - start < MIN(end & -end, MAX_ALIGNMENT);
}

static void keep_gaps(struct bare_code *code, Elf *elf, const GElf_Shdr *text,
		      struct cfi_section *cfi)
{
	size_t count = text->sh_size > SMALL_TEXT ? fde_count(cfi) : 0;
	uint64_t at = text->sh_addr, end = text->sh_addr + text->sh_size;

	for (size_t i = 0; i < count && at < end; i++) {
		struct fde fde;
		uint64_t start;

		if (!fde_at(cfi, i, &fde))
			continue;
		start = MIN(fde.start, end);
		if (start > at && !may_be_padding(at, start))
			keep(code, elf, text, at, start);
		at = MAX(at, start + fde.size);
	}
	if (at < end)
		keep(code, elf, text, at, end);
}

void bare_code_init(struct bare_code *code, Elf *elf, struct cfi_section *cfi)
{
	/* BOLT adds the last two, in this order of address. */
	static const char *const sections[] = { ".text", ".text.warm", ".text.cold" };

	*code = (struct bare_code){};
	for (size_t i = 0; i < ARRAY_SIZE(sections); i++) {
		const GElf_Shdr text = section_header(section_by_name(elf, sections[i]));

		keep_gaps(code, elf, &text, cfi);
	}
}

void bare_code_deinit(struct bare_code *code)
{
	free(code->spans);
}

static int compare_to_span(const void *key, const void *item)
{
	uint64_t address = *(const uint64_t *)key;
	const struct span *span = item;

	return address < span->address ? -1 : address - span->address >= span->size;
}

/* NULL if the address is in none. */
static const struct span *bare_code_find(const struct bare_code *code, uint64_t address)
{
	if (!code->count)
		return NULL;
	return bsearch(&address, code->spans, code->count, sizeof(*code->spans), compare_to_span);
}

/* Registers go by their numbers in instructions here, which are not DWARF's. */
#define X86_REGISTERS 16
#define X86_NUMBER(name) (ZYDIS_REGISTER_##name - ZYDIS_REGISTER_RAX)
#define MAX_STORES 24

struct symbolic {
	enum {
		UNKNOWN,
		CONSTANT,
		SUM,
		LOADED
	} kind; /* LOADED is the word at that sum */
	uint8_t base; /* a register, with the value that it had at first */
	int64_t offset;
};

/* What instructions have done to the stack and the registers, in terms of the registers before. */
struct emulation {
	struct symbolic regs[X86_REGISTERS];
	struct {
		struct symbolic address, value;
	} stores[MAX_STORES];
	unsigned int store_count;
};

static bool symbolic_equal(struct symbolic a, struct symbolic b)
{
	return a.kind == b.kind && a.base == b.base && a.offset == b.offset;
}

#define SP X86_NUMBER(RSP)
#define FP X86_NUMBER(RBP)
#define PRESERVED \
	(1U << X86_NUMBER(RBX) | 1U << SP | 1U << FP | 0xfU << X86_NUMBER(R12)) /* by a call */

static const struct symbolic unknown;

static void emulation_init(struct emulation *state)
{
	state->store_count = 0;
	for (int i = 0; i < X86_REGISTERS; i++)
		state->regs[i] = (struct symbolic){ SUM, i, 0 };
}

/* -1 unless it is all or part of a general register. */
static int number_of(ZydisRegister reg)
{
	ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg);

	return ZydisRegisterGetClass(whole) == ZYDIS_REGCLASS_GPR64 ?
		       (int)(whole - ZYDIS_REGISTER_RAX) :
		       -1;
}

static struct symbolic plus(struct symbolic value, uint64_t addend)
{
	value.offset = (int64_t)(value.offset + addend);
	return value.kind == SUM ? value : unknown;
}

static struct symbolic register_value(const struct emulation *state, ZydisRegister reg)
{
	return ZydisRegisterGetClass(reg) == ZYDIS_REGCLASS_GPR64 ? state->regs[number_of(reg)] :
								    unknown;
}

static struct symbolic address_of(const struct emulation *state, const ZydisDecodedOperand *operand)
{
	if (operand->mem.index || operand->mem.segment == ZYDIS_REGISTER_FS)
		return unknown;
	return plus(register_value(state, operand->mem.base), operand->mem.disp.value);
}

static unsigned int find_store(const struct emulation *state, struct symbolic address)
{
	unsigned int i = 0;

	while (i < state->store_count && !symbolic_equal(state->stores[i].address, address))
		i++;
	return i;
}

static struct symbolic emulation_load(const struct emulation *state, struct symbolic address)
{
	unsigned int i = find_store(state, address);

	if (address.kind != SUM)
		return unknown;
	address.kind = LOADED;
	return i < state->store_count ? state->stores[i].value : address;
}

static bool store(struct emulation *state, struct symbolic address, struct symbolic value)
{
	unsigned int i = find_store(state, address);

	if (address.kind != SUM)
		return true;
	if (i == MAX_STORES)
		return false;
	state->stores[i].address = address;
	state->stores[i].value = value;
	state->store_count += i == state->store_count;
	return true;
}

static struct symbolic value_of(const struct emulation *state, const ZydisDecodedOperand *operand)
{
	if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER)
		return register_value(state, operand->reg.value);
	if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
		return (struct symbolic){ CONSTANT, 0, operand->imm.value.s };
	return operand->type == ZYDIS_OPERAND_TYPE_MEMORY && operand->size == 64 ?
		       emulation_load(state, address_of(state, operand)) :
		       unknown;
}

/* Of all that a function stores, only the stack pointer and what it must preserve come back. */
static bool assign(struct emulation *state, const ZydisDecodedOperand *to, struct symbolic value)
{
	if (to->type == ZYDIS_OPERAND_TYPE_MEMORY) {
		struct symbolic address = address_of(state, to);
		bool matters = value.kind == SUM && PRESERVED & 1U << value.base &&
			       (address.base == SP || address.base == FP);

		return (!matters && find_store(state, address) == state->store_count) ||
		       store(state, address, value);
	}
	if (to->type == ZYDIS_OPERAND_TYPE_REGISTER && number_of(to->reg.value) >= 0)
		state->regs[number_of(to->reg.value)] =
			to->size == 64 || (to->size == 32 && value.kind == CONSTANT) ? value :
										       unknown;
	return true;
}

static bool push(struct emulation *state, struct symbolic value)
{
	state->regs[SP] = plus(state->regs[SP], -WORD);
	return store(state, state->regs[SP], value);
}

static struct symbolic pop(struct emulation *state)
{
	struct symbolic value = emulation_load(state, state->regs[SP]);

	state->regs[SP] = plus(state->regs[SP], WORD);
	return value;
}

static bool add(struct emulation *state, const ZydisDecodedOperand *operands, int sign)
{
	struct symbolic addend = value_of(state, &operands[1]), sum = unknown;

	if (addend.kind == CONSTANT)
		sum = plus(value_of(state, &operands[0]), (uint64_t)addend.offset * sign);
	return assign(state, &operands[0], sum);
}

/* A call is taken to return. Gives false if the state can no longer be told. */
static bool emulation_step(struct emulation *state, const ZydisDecodedInstruction *instruction,
			   const ZydisDecodedOperand *operands)
{
	switch (instruction->mnemonic) {
	case ZYDIS_MNEMONIC_PUSH:
		return instruction->operand_width == 64 && push(state, value_of(state, operands));
	case ZYDIS_MNEMONIC_POP:
		return instruction->operand_width == 64 && assign(state, operands, pop(state));
	case ZYDIS_MNEMONIC_LEAVE:
		state->regs[SP] = state->regs[FP];
		state->regs[FP] = pop(state);
		return true;
	case ZYDIS_MNEMONIC_MOV:
		return assign(state, operands, value_of(state, &operands[1]));
	case ZYDIS_MNEMONIC_LEA:
		return assign(state, operands, address_of(state, &operands[1]));
	case ZYDIS_MNEMONIC_ADD:
		return add(state, operands, 1);
	case ZYDIS_MNEMONIC_SUB:
		return add(state, operands, -1);
	case ZYDIS_MNEMONIC_CALL:
		for (int i = 0; i < X86_REGISTERS; i++)
			if (!(PRESERVED & 1U << i))
				state->regs[i] = unknown;
		return true;
	case ZYDIS_MNEMONIC_SYSCALL:
		state->regs[X86_NUMBER(RAX)] = unknown;
		break;
	default:
		break;
	}
	for (int i = 0; i < instruction->operand_count; i++)
		if (operands[i].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
			assign(state, &operands[i], unknown);
	return true;
}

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

struct rule bare_code_rule(const struct bare_code *code, uint64_t pc, bool is_return)
{
	struct search search = { .code = code };
	struct path path = { .pc = pc };

	if (!bare_code_find(code, pc))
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
