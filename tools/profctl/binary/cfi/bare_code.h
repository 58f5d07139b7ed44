/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The code of a file that no FDE covers, such as hand-written assembly, kept for epilogue.h. */
#ifndef PROFCTL_BINARY_CFI_BARE_CODE_H
#define PROFCTL_BINARY_CFI_BARE_CODE_H

#include "binary/sections.h"

struct bare_code {
	struct span *spans; /* in order of address; their bytes last as long as the Elf handle */
	size_t count, capacity, bytes;
};

/* The index is the file's .eh_frame_hdr, and may be empty. */
void bare_code_init(struct bare_code *code, Elf *elf, const struct span *index);
void bare_code_deinit(struct bare_code *code);

/* NULL if the address is in none. */
const struct span *bare_code_find(const struct bare_code *code, uint64_t address);

#endif
