/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The arm64 code that has no CFI, known by its place and bytes: PLTs, and all of the vDSO. */
#ifndef PROFCTL_UNWIND_ARM64_H
#define PROFCTL_UNWIND_ARM64_H

#include "object/span.h"
#include "unwind/rule.h"

struct arm64_stubs {
	struct span plt, iplt;
	struct span frameless; /* the vDSO's functions, if none of them has a frame */
	struct span sigreturn;
};

void arm64_stubs_init(struct arm64_stubs *stubs, Elf *elf);

/* RULE_NONE unless the address is certainly in one. */
struct rule arm64_stubs_rule(const struct arm64_stubs *stubs, uint64_t address);

/* For code that has touched neither sp nor the link register. */
struct rule arm64_frameless_rule(void);

#endif
