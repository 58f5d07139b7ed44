/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Parts of an ELF file through libelf, which would allocate whatever size the file claims. */
#ifndef PROFCTL_BINARY_SECTIONS_H
#define PROFCTL_BINARY_SECTIONS_H

#include <gelf.h>
#include <stdbool.h>
#include <stddef.h>

#define MIB (UINT64_C(1) << 20)
#define MAX_SECTION_NAMES_BYTES MIB

/* These give the first that matches and has bytes in the file, or NULL. */
Elf_Scn *section_by_name(Elf *elf, const char *name);
Elf_Scn *section_by_type(Elf *elf, GElf_Word type);

/* Zeroed if there is none. */
GElf_Shdr section_header(Elf_Scn *section);

/* NULL unless the section exists, is not compressed, and has from 1 to max_bytes readable bytes. */
Elf_Data *section_read(Elf_Scn *section, uint64_t max_bytes);

/* Finds the next segment of a type. Start with *index at 0. */
bool segment_next(Elf *elf, GElf_Word type, int *index, GElf_Phdr *segment);

#endif
