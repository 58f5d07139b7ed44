/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* A function's instructions, from binutils' objdump or the program that OBJDUMP names. */
#ifndef PROFCTL_OUTPUT_ANNOTATE_CODE_H
#define PROFCTL_OUTPUT_ANNOTATE_CODE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

struct instruction {
	uint64_t address;
	char *text; /* any bytes */
	bool starts_block; /* as far as direct branches tell */
};

/* A zeroed one is empty. */
struct code {
	struct instruction *instructions;
	size_t count, capacity;
};

must_check struct error *code_disassemble(struct code *code, int fd, uint64_t start, uint64_t end);
void code_deinit(struct code *code);

/* The position of the last instruction that starts at or before the address, or count. */
size_t code_find(const struct code *code, uint64_t address);

bool instruction_is_system_call(const struct instruction *instruction);

#endif
