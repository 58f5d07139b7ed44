/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What one machine instruction does to the flow of control. */
#ifndef PROFCTL_PROVIDERS_CODE_INSTRUCTION_H
#define PROFCTL_PROVIDERS_CODE_INSTRUCTION_H

#include <linux/dtrace_profile.h>

#include "binary/sections.h"

enum instruction_kind {
	INSTRUCTION_PLAIN,
	INSTRUCTION_NOP,
	INSTRUCTION_SYSCALL,
	INSTRUCTION_CALL,
	INSTRUCTION_JUMP,
	INSTRUCTION_RETURN,
	INSTRUCTION_TRAP,
};

struct instruction {
	enum instruction_kind kind;
	uint8_t length;
	bool is_conditional;
	bool is_switch; /* an indirect jump that says that it stays in its function */
	bool shrinks_stack;
	bool prepares_switch; /* as compilers do just before they jump through a table */
	bool is_unsteppable; /* by the kernel; known only for jumps and returns */
	uint64_t target; /* of a direct call or jump; otherwise 0 */
	struct dtp_fetch destination; /* of an indirect jump or a return */
	uint64_t reference; /* another address that it names, or 0 */
	bool is_absolute; /* the reference is a plain number, and may be no address */
	uint8_t literal_bytes; /* that an arm64 instruction loads from the reference */
};

/* Decodes the start of the code. False if that is no instruction. */
bool instruction_decode(struct instruction *instruction, GElf_Half machine, struct span code);

/*
 * What the start of the code would call, or the GOT slot that it would call through, if it were an
 * instruction; or 0. Quick enough to try at every byte of a file.
 */
uint64_t instruction_guess_call(GElf_Half machine, struct span code);

#define STEPPING_BYTES 4

/* Whether the x86-64 instruction that starts so can be left to the kernel's uprobes. */
bool x86_is_safe_to_step(const uint8_t code[STEPPING_BYTES]);

#endif
