/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The x86-64 code that linkers and start files leave without CFI, known by its place and bytes. */
#ifndef PROFCTL_BINARY_CFI_STUBS_H
#define PROFCTL_BINARY_CFI_STUBS_H

#include "binary/cfi/rule.h"
#include "binary/sections.h"

struct stubs {
	struct span plts[4], init, fini;
	uint64_t entry, entry_size;
};

void stubs_init(struct stubs *stubs, Elf *elf, uint64_t entry);

/* RULE_NONE unless the address is certainly in one. */
struct rule stubs_rule(const struct stubs *stubs, uint64_t address);

#endif
