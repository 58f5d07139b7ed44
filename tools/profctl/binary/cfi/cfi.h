/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Reduces what libdw says about an address to a rule. */
#ifndef PROFCTL_BINARY_CFI_CFI_H
#define PROFCTL_BINARY_CFI_CFI_H

#include "binary/cfi/rule_cache.h"

/* RULE_NONE if cfi is NULL or does not cover the address. A general rule lives in the cache. */
struct rule cfi_rule(Dwarf_CFI *cfi, uint64_t address, struct rule_cache *cache);

/* The same for the few instructions that glibc leaves out around the clone system calls. */
struct rule cfi_clone_rule(Dwarf_CFI *cfi, uint64_t address, struct rule_cache *cache);

#endif
