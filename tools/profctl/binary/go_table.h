/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The table that Go's own runtime unwinds by, in its forms since Go 1.18. Stripping leaves it. */
#ifndef PROFCTL_BINARY_GO_TABLE_H
#define PROFCTL_BINARY_GO_TABLE_H

#include "binary/sections.h"

struct go_table {
	bool is_go; /* even if there is no table that can be read */
	struct span section;
	uint64_t text, function_count;
	uint64_t names, deltas, functions; /* offsets in the section */
	size_t flags_field;
};

void go_table_init(struct go_table *go, Elf *elf);

struct go_function {
	uint64_t start, end;
	const char *name; /* empty if it can't be read */
	uint8_t flags;
	uint64_t record;
};

struct go_function go_table_function(const struct go_table *go, uint64_t index);
bool go_table_find(const struct go_table *go, uint64_t address, struct go_function *found);

/* How far the stack pointer is below the return address there; negative if unknown. */
int64_t go_frame_size(const struct go_table *go, const struct go_function *function,
		      uint64_t address);

#endif
