/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Bytes of an ELF file, with the address that the linker gave them. */
#ifndef PROFCTL_BINARY_SPAN_H
#define PROFCTL_BINARY_SPAN_H

#include "binary/sections.h"

/* The most that is read for any one table. */
#define MAX_TABLE_BYTES (256 * MIB)

struct span {
	uint64_t address;
	size_t size;
	const uint8_t *bytes; /* last as long as the Elf handle */
};

/* Empty if the section can't be read. */
static inline struct span span_of_section(Elf *elf, const char *name)
{
	Elf_Scn *section = section_by_name(elf, name);
	Elf_Data *data = section_read(section, MAX_TABLE_BYTES);

	if (!data)
		return (struct span){ 0 };
	return (struct span){ section_header(section).sh_addr, data->d_size, data->d_buf };
}

#endif
