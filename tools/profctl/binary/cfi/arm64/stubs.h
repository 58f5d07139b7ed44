/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The arm64 code that has no CFI, or a wrong one: PLTs, all of the vDSO, and the lazy resolver. */
#ifndef PROFCTL_BINARY_CFI_ARM64_STUBS_H
#define PROFCTL_BINARY_CFI_ARM64_STUBS_H

#include "binary/cfi/fde.h"
#include "binary/cfi/rule.h"
#include "binary/sections.h"

struct arm64_stubs {
	struct span plt, iplt;
	struct span frameless; /* the vDSO's functions, if none of them has a frame */
	struct span sigreturn;
};

void arm64_stubs_init(struct arm64_stubs *stubs, Elf *elf);

/* RULE_NONE unless the address is certainly in one. */
struct rule arm64_stubs_rule(const struct arm64_stubs *stubs, uint64_t address,
			     struct rule_cache *cache);

/* As cfi_rule(), but mended where glibc's CFI is wrong. */
struct rule arm64_cfi_rule(struct cfi_section *cfi, uint64_t address, struct rule_cache *cache);

/* For code that has touched neither sp nor the link register. */
struct rule arm64_frameless_rule(void);

#endif
