/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Sections by name. */
#ifndef PROFCTL_UNWIND_SECTIONS_H
#define PROFCTL_UNWIND_SECTIONS_H

#include <gelf.h>
#include <stdint.h>

struct section {
	uint64_t address;
	size_t size;
	const uint8_t *bytes; /* last as long as the Elf handle */
};

/* Also fills in the header. A section that is damaged or has no contents gives "". */
const char *section_name(Elf *elf, Elf_Scn *scn, GElf_Shdr *header);

/* NULL if there is none with contents. */
Elf_Scn *section_find(Elf *elf, const char *name, GElf_Shdr *header);

/* Empty if it can't be read. */
struct section section_read(Elf *elf, const char *name);

#endif
