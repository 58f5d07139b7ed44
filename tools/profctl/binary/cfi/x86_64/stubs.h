/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The x86-64 code that linkers and C libraries leave without CFI, known by its place and its bytes.
 */
#ifndef PROFCTL_BINARY_CFI_X86_64_STUBS_H
#define PROFCTL_BINARY_CFI_X86_64_STUBS_H

#include "binary/cfi/fde.h"
#include "binary/cfi/rule.h"
#include "binary/sections.h"

struct x86_64_stubs {
	struct span plts[4], init, fini;
	uint64_t entry, entry_size;
};

void x86_64_stubs_init(struct x86_64_stubs *stubs, Elf *elf, uint64_t entry);

/* Of a 32-bit file's, only the entry point is known. */
void i386_stubs_init(struct x86_64_stubs *stubs, Elf *elf, uint64_t entry);

/* RULE_NONE unless the address is certainly in one. */
struct rule x86_64_stubs_rule(const struct x86_64_stubs *stubs, uint64_t address);

/* The same for the few instructions that glibc leaves out around the clone system calls. */
struct rule x86_64_clone_rule(struct cfi_section *cfi, uint64_t address, struct rule_cache *cache);

/* The same for musl's new threads and its return from a signal. The code may be NULL. */
struct rule x86_64_musl_rule(const struct span *code, uint64_t address, struct rule_cache *cache);

#endif
