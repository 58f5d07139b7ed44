/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* A file's x86 code that has no CFI, such as hand-written assembly, or all of musl. */
#ifndef PROFCTL_BINARY_CFI_X86_64_BARE_CODE_H
#define PROFCTL_BINARY_CFI_X86_64_BARE_CODE_H

#include "base/table.h"
#include "binary/cfi/fde.h"
#include "binary/sections.h"

struct bare_code {
	struct span *spans; /* in order of address; their bytes last as long as the Elf handle */
	size_t count, capacity, bytes;
	bool is_i386;
	struct table returns; /* by a function's address: whether it was seen to return */
};

/*
 * Reads the code that lies between the FDEs, so that the file can be closed. With no CFI, it reads
 * all.
 */
void bare_code_init(struct bare_code *code, Elf *elf, struct cfi_section *cfi);
void bare_code_deinit(struct bare_code *code);

/* NULL if the address is in none. */
const struct span *bare_code_find(const struct bare_code *code, uint64_t address);

#endif
