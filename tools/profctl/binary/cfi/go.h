/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Rules from Go's own table. Unlike Go's .debug_frame, it says where a stack ends or switches. */
#ifndef PROFCTL_BINARY_CFI_GO_H
#define PROFCTL_BINARY_CFI_GO_H

#include "binary/cfi/rule.h"
#include "binary/go_table.h"

/* RULE_NONE if the table does not cover the address. */
struct rule go_table_rule(const struct go_table *go, uint64_t address);

/* Adds what Go's conventions say to a rule that knows only the size of the frame, or nothing. */
struct rule go_complete_rule(struct rule rule);

#endif
