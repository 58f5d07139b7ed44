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

/* The same for a row from elsewhere. Its expressions must last as long as the rule. */
struct rule row_rule(const struct row *row, struct rule_cache *cache);

/* The same, but never made small. */
struct rule row_general_rule(const struct row *row, struct rule_cache *cache);

#endif
