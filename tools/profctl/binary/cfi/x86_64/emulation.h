/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What x86 instructions do to the stack and the registers, in terms of the registers before. */
#ifndef PROFCTL_BINARY_CFI_X86_64_EMULATION_H
#define PROFCTL_BINARY_CFI_X86_64_EMULATION_H

#include <Zydis/Zydis.h>
#include <stdbool.h>

#include "binary/cfi/arch.h"

/* Registers go by their DWARF numbers on x86-64. */
#define X86_REGISTERS 16
#define X86_RAX 0
#define X86_FP 6
#define X86_SP 7
#define X86_ARGUMENTS 0x336U /* rdi, rsi, rdx, rcx, r8 and r9 */

#define MAX_LOADS 2
#define MAX_STORES 48

enum symbolic_kind {
	SYMBOLIC_UNKNOWN,
	SYMBOLIC_CONSTANT,
	SYMBOLIC_RELATIVE,
};

/*
 * A base plus the first offset; then, for each load, the word at that address plus the next offset.
 * The base is a register as it was at first. Higher numbers stand for stack pointers that we could
 * not work out, such as aligned ones.
 */
struct symbolic {
	uint8_t kind, loads;
	uint16_t base;
	int32_t offsets[1 + MAX_LOADS];
};

struct emulation {
	struct symbolic regs[X86_REGISTERS];
	struct {
		struct symbolic address, value;
	} stores[MAX_STORES];
	uint16_t store_count, base_count;
	uint16_t preserved; /* a bit for each register that a call leaves alone */
	uint8_t word; /* its size */
};

static inline struct symbolic symbolic_register(int reg)
{
	return (struct symbolic){ SYMBOLIC_RELATIVE, .base = reg };
}

static inline bool symbolic_equal(struct symbolic a, struct symbolic b)
{
	return !memcmp(&a, &b, sizeof(a));
}

struct symbolic symbolic_plus(struct symbolic value, int64_t addend);

/* The word at that address before any instruction ran. */
struct symbolic symbolic_load(struct symbolic address);

/* Whether they differ by a constant, which is a - b. */
bool symbolic_distance(struct symbolic a, struct symbolic b, int64_t *distance);

void emulation_init(struct emulation *state, bool is_i386);

/* Gives the stack pointer a base of its own. */
void emulation_lose_sp(struct emulation *state);

/* The word at that address now. */
struct symbolic emulation_load(const struct emulation *state, struct symbolic address);

/* Unknown for anything less than a word. */
struct symbolic emulation_value(const struct emulation *state, const ZydisDecodedOperand *operand);

/* Whether a value that was loaded may be one of these registers, saved by way of another base. */
bool emulation_may_be_stale(const struct emulation *state, struct symbolic value, uint16_t regs);

/* A call is taken to return. Gives false if the state can no longer be told. */
bool emulation_step(struct emulation *state, const ZydisDecodedInstruction *instruction,
		    const ZydisDecodedOperand *operands);

#endif
