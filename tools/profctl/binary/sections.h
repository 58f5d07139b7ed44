/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Parts of an ELF file through libelf, which would allocate whatever size the file claims. */
#ifndef PROFCTL_BINARY_SECTIONS_H
#define PROFCTL_BINARY_SECTIONS_H

#include <elfutils/libdw.h>
#include <gelf.h>
#include <stdbool.h>
#include <stdint.h>

#define MIB (UINT64_C(1) << 20)
#define MAX_SECTION_NAMES_BYTES MIB
#define MAX_TABLE_BYTES (256 * MIB) /* the most that is read for any one table */

/* These give the first that matches and has bytes in the file, or NULL. */
Elf_Scn *section_by_name(Elf *elf, const char *name);
Elf_Scn *section_by_type(Elf *elf, GElf_Word type);

/* Also finds one of which a debug file has kept only the header. */
Elf_Scn *section_header_by_name(Elf *elf, const char *name);

/* Zeroed if there is none. */
GElf_Shdr section_header(Elf_Scn *section);

/* NULL unless the section exists, is not compressed, and has from 1 to max_bytes readable bytes. */
Elf_Data *section_read(Elf_Scn *section, uint64_t max_bytes);

/* Finds the next segment of a type. Start with *index at 0. */
bool segment_next(Elf *elf, GElf_Word type, int *index, GElf_Phdr *segment);

/* Bytes of an ELF file, with the address that the linker gave them. */
struct span {
	uint64_t address;
	size_t size;
	const uint8_t *bytes; /* last as long as the Elf handle */
};

/* Empty if the section can't be read. */
struct span span_of_section(Elf *elf, const char *name);

/* The same for .debug_NAME, unpacked if it is compressed. */
struct span span_of_dwarf_section(Elf *elf, const char *name);

/* What is loaded at a link address: size bytes, or fewer where its segment ends. */
struct span span_at_address(Elf *elf, uint64_t address, uint64_t size);

/* Lasts as long as the Elf handle. One that is missing, damaged or too large has no symbols. */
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

/*
 * Left alone, libdw unpacks every section that it knows, and opens the files that they name.
 * This shows it only the sections .debug_NAME, for a list of names that ends in NULL. Returns NULL
 * if there is none, or if they would unpack to more than max_bytes in all.
 */
Dwarf *dwarf_sections_open(Elf *elf, const char *const *names, uint64_t max_bytes);

#endif
