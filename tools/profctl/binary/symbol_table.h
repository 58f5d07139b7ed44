/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* An ELF symbol table and its strings. They last as long as the libelf handle. */
#ifndef PROFCTL_BINARY_SYMBOL_TABLE_H
#define PROFCTL_BINARY_SYMBOL_TABLE_H

#include "binary/sections.h"

/* One that is missing, damaged or too large has no symbols. */
struct symbol_table {
	Elf_Data *symbols, *strings;
};

struct symbol_table symbol_table_full(Elf *elf);

/* Goes through the dynamic segment if no section will do. */
struct symbol_table symbol_table_dynamic(Elf *elf);

/* Returns the name, or NULL past the end of the table. A damaged name is empty. */
const char *symbol_table_get(const struct symbol_table *table, size_t index, GElf_Sym *symbol);

/* The value of a tag in the dynamic segment, or 0. */
uint64_t dynamic_value(Elf *elf, int64_t tag);

#endif
