/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What x86-64 instructions do to the stack and the registers, in terms of the registers before. */
#ifndef PROFCTL_BINARY_CFI_EMULATION_H
#define PROFCTL_BINARY_CFI_EMULATION_H

#include <Zydis/Zydis.h>
#include <stdbool.h>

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

struct emulation {
	struct symbolic regs[X86_REGISTERS];
	struct {
		struct symbolic address, value;
	} stores[MAX_STORES];
	unsigned int store_count;
};

void emulation_init(struct emulation *state);
struct symbolic emulation_load(const struct emulation *state, struct symbolic address);

/* A call is taken to return. Gives false if the state can no longer be told. */
bool emulation_step(struct emulation *state, const ZydisDecodedInstruction *instruction,
		    const ZydisDecodedOperand *operands);

static inline bool symbolic_equal(struct symbolic a, struct symbolic b)
{
	return a.kind == b.kind && a.base == b.base && a.offset == b.offset;
}

#endif
