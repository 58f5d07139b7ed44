/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Runs the instructions of an FDE up to an address, and makes a rule of what they say there. */
#ifndef PROFCTL_BINARY_CFI_PROGRAM_H
#define PROFCTL_BINARY_CFI_PROGRAM_H

#include "binary/cfi/fde.h"
#include "binary/cfi/rule.h"

/* Where each of the caller's registers is. False if no FDE covers the address, or it is damaged. */
bool cfi_row(struct cfi_section *section, uint64_t address, struct row *row);

/* The same, made small if it can be; RULE_NONE for false. A general rule's row is in the cache. */
struct rule cfi_rule(struct cfi_section *section, uint64_t address, struct rule_cache *cache);

#endif
