// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "binary/cfi/emulation.h"

#include "binary/cfi/arch.h"

#define SP X86_NUMBER(RSP)
#define FP X86_NUMBER(RBP)
#define PRESERVED \
	(1U << X86_NUMBER(RBX) | 1U << SP | 1U << FP | 0xfU << X86_NUMBER(R12)) /* by a call */

static const struct symbolic unknown;

void emulation_init(struct emulation *state)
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

struct symbolic emulation_load(const struct emulation *state, struct symbolic address)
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

bool emulation_step(struct emulation *state, const ZydisDecodedInstruction *instruction,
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
