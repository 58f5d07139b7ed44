/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The CFI of 32-bit x86 files. Its rules are all general ones, and name each register by the number
 * that it has on x86-64, as samples do. Only their expressions keep i386's numbers.
 */
#ifndef PROFCTL_BINARY_CFI_X86_64_I386_H
#define PROFCTL_BINARY_CFI_X86_64_I386_H

#include "binary/cfi/fde.h"
#include "binary/cfi/rule.h"

#define I386_WORD 4
#define I386_FP 5 /* its own number */
#define I386_SAVED_MASK 0x38U /* ebx, esi and edi */

/* x86-64's number for one of i386's; UINT8_MAX if unwinding has no use for it. */
uint8_t i386_register(uint64_t number);

/* The other way round. */
uint8_t i386_own_number(uint64_t reg);

/* As row_rule(), for a row that has x86-64's numbers already, and cfi_rule(). */
struct rule i386_row_rule(const struct row *row, struct rule_cache *cache);
struct rule i386_cfi_rule(struct cfi_section *section, uint64_t address, struct rule_cache *cache);

#endif
