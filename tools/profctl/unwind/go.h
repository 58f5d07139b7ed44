/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Rules from the table that Go's own runtime unwinds by, in its forms since Go 1.18. Stripping
 * leaves it, and unlike Go's .debug_frame it says where a stack ends or is switched.
 */
#ifndef PROFCTL_UNWIND_GO_H
#define PROFCTL_UNWIND_GO_H

#include "unwind/rule.h"
#include "unwind/span.h"

struct go_table {
	bool is_go; /* even if there is no table that can be read */
	struct span section;
	uint64_t text, function_count;
	uint64_t names, deltas, functions; /* offsets in the section */
	size_t flags_field;
};

void go_table_init(struct go_table *go, Elf *elf);

/* RULE_NONE if the table does not cover the address. */
struct rule go_table_rule(const struct go_table *go, uint64_t address);

/* Adds what Go's conventions say to a rule that knows only the size of the frame, or nothing. */
struct rule go_complete_rule(struct rule rule);

#endif
