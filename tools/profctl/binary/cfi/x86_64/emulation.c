// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "binary/cfi/x86_64/emulation.h"

#include "binary/cfi/x86_64/i386.h"

#define X86_64_SAVED_MASK 0xf008U

static const struct symbolic unknown;

struct symbolic symbolic_plus(struct symbolic value, int64_t addend)
{
	int32_t *last = &value.offsets[value.loads];

	return value.kind == SYMBOLIC_UNKNOWN || __builtin_add_overflow(*last, addend, last) ?
		       unknown :
		       value;
}

struct symbolic symbolic_load(struct symbolic address)
{
	return address.kind == SYMBOLIC_RELATIVE && address.loads++ < MAX_LOADS ? address : unknown;
}

bool symbolic_distance(struct symbolic a, struct symbolic b, int64_t *distance)
{
	*distance = (int64_t)a.offsets[a.loads] - b.offsets[b.loads];
	return a.kind == SYMBOLIC_RELATIVE && symbolic_equal(a, symbolic_plus(b, *distance));
}

void emulation_init(struct emulation *state, bool is_i386)
{
	state->word = is_i386 ? I386_WORD : WORD;
	state->preserved =
		(is_i386 ? I386_SAVED_MASK : X86_64_SAVED_MASK) | 1U << X86_FP | 1U << X86_SP;
	state->store_count = 0;
	state->base_count = X86_REGISTERS;
	for (int i = 0; i < X86_REGISTERS; i++)
		state->regs[i] = symbolic_register(i);
}

void emulation_lose_sp(struct emulation *state)
{
	state->regs[X86_SP] = symbolic_register(state->base_count++);
}

/* -1 unless it is all or part of a general register. */
static int number_of(ZydisRegister reg)
{
	static const uint8_t numbers[] = { 0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15 };
	ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg);

	return whole >= ZYDIS_REGISTER_RAX && whole <= ZYDIS_REGISTER_R15 ?
		       numbers[whole - ZYDIS_REGISTER_RAX] :
		       -1;
}

static struct symbolic register_value(const struct emulation *state, ZydisRegister reg)
{
	return ZydisRegisterGetClass(reg) ==
			       (state->word == WORD ? ZYDIS_REGCLASS_GPR64 : ZYDIS_REGCLASS_GPR32) ?
		       state->regs[number_of(reg)] :
		       unknown;
}

static struct symbolic address_of(const struct emulation *state, const ZydisDecodedOperand *operand)
{
	if (operand->mem.index || operand->mem.segment == ZYDIS_REGISTER_FS ||
	    operand->mem.segment == ZYDIS_REGISTER_GS)
		return unknown;
	return symbolic_plus(register_value(state, operand->mem.base), operand->mem.disp.value);
}

static unsigned int find_store(const struct emulation *state, struct symbolic address)
{
	unsigned int i = 0;

	while (i < state->store_count && !symbolic_equal(state->stores[i].address, address))
		i++;
	return i;
}

/*
 * Between a prologue's mov %rsp, %rbp and its pushes, we can't tell that what they store through sp
 * is what the epilogue loads through the frame pointer.
 */
bool emulation_may_be_stale(const struct emulation *state, struct symbolic value, uint16_t regs)
{
	if (!value.loads || value.base != X86_FP || value.offsets[0] >= 0)
		return false;
	for (unsigned int i = 0; i < state->store_count; i++) {
		const struct symbolic saved = state->stores[i].value;

		if (state->stores[i].address.base == X86_SP && saved.base < X86_REGISTERS &&
		    regs & 1U << saved.base && symbolic_equal(saved, symbolic_register(saved.base)))
			return true;
	}
	return false;
}

struct symbolic emulation_load(const struct emulation *state, struct symbolic address)
{
	unsigned int i = find_store(state, address);

	return i < state->store_count ? state->stores[i].value : symbolic_load(address);
}

static bool store(struct emulation *state, struct symbolic address, struct symbolic value)
{
	unsigned int i = find_store(state, address);

	if (address.kind != SYMBOLIC_RELATIVE)
		return true;
	if (i == MAX_STORES)
		return false;
	state->stores[i].address = address;
	state->stores[i].value = value;
	state->store_count += i == state->store_count;
	return true;
}

struct symbolic emulation_value(const struct emulation *state, const ZydisDecodedOperand *operand)
{
	if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER)
		return register_value(state, operand->reg.value);
	if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
		return symbolic_plus((struct symbolic){ .kind = SYMBOLIC_CONSTANT },
				     operand->imm.value.s);
	return operand->type == ZYDIS_OPERAND_TYPE_MEMORY && operand->size == 8 * state->word ?
		       emulation_load(state, address_of(state, operand)) :
		       unknown;
}

/* Of all that a function stores, only the registers that it saves on the stack come back. */
static bool is_a_save(struct symbolic address, struct symbolic value)
{
	return value.kind == SYMBOLIC_RELATIVE && !value.loads && !address.loads &&
	       (address.base == X86_SP || address.base == X86_FP || address.base >= X86_REGISTERS);
}

static bool assign(struct emulation *state, const ZydisDecodedOperand *to, struct symbolic value)
{
	if (to->type == ZYDIS_OPERAND_TYPE_MEMORY) {
		struct symbolic address = address_of(state, to);

		return (!is_a_save(address, value) &&
			find_store(state, address) == state->store_count) ||
		       store(state, address, value);
	}
	if (to->type == ZYDIS_OPERAND_TYPE_REGISTER && number_of(to->reg.value) >= 0)
		state->regs[number_of(to->reg.value)] =
			to->size == 8 * state->word ||
					(to->size == 32 && value.kind == SYMBOLIC_CONSTANT) ?
				value :
				unknown;
	return true;
}

static bool push(struct emulation *state, struct symbolic value)
{
	state->regs[X86_SP] = symbolic_plus(state->regs[X86_SP], -state->word);
	return store(state, state->regs[X86_SP], value);
}

static struct symbolic pop(struct emulation *state)
{
	struct symbolic value = emulation_load(state, state->regs[X86_SP]);

	state->regs[X86_SP] = symbolic_plus(state->regs[X86_SP], state->word);
	return value;
}

static bool add(struct emulation *state, const ZydisDecodedOperand *operands, int sign)
{
	struct symbolic addend = emulation_value(state, &operands[1]), sum = unknown;

	if (addend.kind == SYMBOLIC_CONSTANT)
		sum = symbolic_plus(emulation_value(state, &operands[0]),
				    (int64_t)addend.offsets[0] * sign);
	return assign(state, &operands[0], sum);
}

static bool execute(struct emulation *state, const ZydisDecodedInstruction *instruction,
		    const ZydisDecodedOperand *operands)
{
	switch (instruction->mnemonic) {
	case ZYDIS_MNEMONIC_PUSH:
		return instruction->operand_width == 8 * state->word &&
		       push(state, emulation_value(state, operands));
	case ZYDIS_MNEMONIC_POP:
		return instruction->operand_width == 8 * state->word &&
		       assign(state, operands, pop(state));
	case ZYDIS_MNEMONIC_LEAVE:
		state->regs[X86_SP] = state->regs[X86_FP];
		state->regs[X86_FP] = pop(state);
		return true;
	case ZYDIS_MNEMONIC_MOV:
		return assign(state, operands, emulation_value(state, &operands[1]));
	case ZYDIS_MNEMONIC_LEA:
		return assign(state, operands, address_of(state, &operands[1]));
	case ZYDIS_MNEMONIC_ADD:
		return add(state, operands, 1);
	case ZYDIS_MNEMONIC_SUB:
		return add(state, operands, -1);
	case ZYDIS_MNEMONIC_CALL:
		for (int i = 0; i < X86_REGISTERS; i++)
			if (!(state->preserved & 1U << i))
				state->regs[i] = unknown;
		return true;
	case ZYDIS_MNEMONIC_SYSCALL:
		state->regs[X86_RAX] = unknown;
		break;
	default:
		break;
	}
	for (int i = 0; i < instruction->operand_count; i++)
		if (operands[i].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
			assign(state, &operands[i], unknown);
	return true;
}

bool emulation_step(struct emulation *state, const ZydisDecodedInstruction *instruction,
		    const ZydisDecodedOperand *operands)
{
	if (!execute(state, instruction, operands))
		return false;
	if (state->regs[X86_SP].kind != SYMBOLIC_RELATIVE)
		emulation_lose_sp(state);
	return true;
}
