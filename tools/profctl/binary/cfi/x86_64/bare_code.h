/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Rules for x86-64 code that has no CFI, such as hand-written assembly. Following the code from
 * the PC to a return shows where the function itself will find its return address and its
 * caller's registers.
 */
#ifndef PROFCTL_BINARY_CFI_X86_64_BARE_CODE_H
#define PROFCTL_BINARY_CFI_X86_64_BARE_CODE_H

#include "binary/cfi/fde.h"
#include "binary/cfi/rule.h"
#include "binary/sections.h"

struct bare_code {
	struct span *spans; /* in order of address; their bytes last as long as the Elf handle */
	size_t count, capacity, bytes;
};

/* Reads the code that lies between the FDEs, so that the file can be closed. */
void bare_code_init(struct bare_code *code, Elf *elf, struct cfi_section *cfi);
void bare_code_deinit(struct bare_code *code);

/* RULE_NONE if no return can be reached, or the stack pointer is lost on the way. */
struct rule bare_code_rule(const struct bare_code *code, uint64_t pc, bool is_return);

#endif
