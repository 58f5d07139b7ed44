// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "unwind/sections.h"

#include <string.h>

const char *section_name(Elf *elf, Elf_Scn *scn, GElf_Shdr *header)
{
	const char *name;
	size_t names;

	if (!gelf_getshdr(scn, header) || header->sh_type == SHT_NOBITS ||
	    elf_getshdrstrndx(elf, &names))
		return "";
	name = elf_strptr(elf, names, header->sh_name);
	return name ? name : "";
}

Elf_Scn *section_find(Elf *elf, const char *name, GElf_Shdr *header)
{
	for (Elf_Scn *scn = NULL; (scn = elf_nextscn(elf, scn));)
		if (strcmp(section_name(elf, scn, header), name) == 0)
			return scn;
	return NULL;
}

struct section section_read(Elf *elf, const char *name)
{
	GElf_Shdr header;
	Elf_Scn *scn = section_find(elf, name, &header);
	Elf_Data *data = scn ? elf_getdata(scn, NULL) : NULL;

	if (!data || !data->d_buf)
		return (struct section){ 0 };
	return (struct section){ header.sh_addr, data->d_size, data->d_buf };
}
