/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Rules for x86 code that has no CFI, by following its instructions.
 *
 * A path from the PC to a return shows where the function itself will find its return address and
 * its caller's registers. Where there is none, as in a function that loops until it calls exit(), a
 * path from the function's entry to the PC shows where it put them.
 *
 * Nothing says where functions start or end, or which calls never return. What keeps a path within
 * its function is the ABI: the stack pointer is a multiple of 16 at a call, and so is not at an
 * entry.
 *
 * On i386 that need not hold, and a callee may pop its arguments. So only paths to a return are
 * followed there, and a call that is not seen to return leaves only the frame pointer to go by.
 */
#ifndef PROFCTL_BINARY_CFI_X86_64_PATHS_H
#define PROFCTL_BINARY_CFI_X86_64_PATHS_H

#include "binary/cfi/rule.h"
#include "binary/cfi/x86_64/bare_code.h"

/* RULE_NONE if there is neither kind of path. */
struct rule bare_code_rule(struct bare_code *code, uint64_t pc, bool is_return,
			   struct rule_cache *cache);

/* For a leaf in a piece of generated code: by a path to a return, and RULE_OFFSETS or nothing. */
struct rule generated_code_rule(struct span span, uint64_t pc);

#endif
