/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The arm64 code that has no CFI, or a wrong one: PLTs, all of the vDSO, and the lazy resolver. */
#ifndef PROFCTL_BINARY_CFI_ARM64_H
#define PROFCTL_BINARY_CFI_ARM64_H

#include "binary/cfi/rule.h"
#include "binary/sections.h"

struct arm64_stubs {
	struct span plt, iplt;
	struct span frameless; /* the vDSO's functions, if none of them has a frame */
	struct span sigreturn;
};

void arm64_stubs_init(struct arm64_stubs *stubs, Elf *elf);

/* RULE_NONE unless the address is certainly in one. */
struct rule arm64_stubs_rule(const struct arm64_stubs *stubs, uint64_t address);

/* glibc's lazy resolver counts its CFA from below the two words that the PLT's header pushed. */
bool arm64_is_resolver_rule(const struct rule *rule);
struct rule arm64_mend_resolver_rule(struct rule rule);

/* For code that has touched neither sp nor the link register. */
struct rule arm64_frameless_rule(void);

#endif
