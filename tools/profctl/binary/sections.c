// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "binary/sections.h"

#include <string.h>

GElf_Shdr section_header(Elf_Scn *section)
{
	GElf_Shdr header;

	return section && gelf_getshdr(section, &header) ? header : (GElf_Shdr){};
}

/* Not elf_strptr(), which searches the table for its last NUL at every call. */
static bool is_named(const Elf_Data *names, size_t at, const char *name)
{
	size_t size = strlen(name) + 1;

	return at < names->d_size && size <= names->d_size - at &&
	       !memcmp((const char *)names->d_buf + at, name, size);
}

Elf_Scn *section_by_name(Elf *elf, const char *name)
{
	Elf_Data *names;
	size_t index;

	/* libdw sees no names in another kind of section, and we must agree on what is there. */
	if (elf_getshdrstrndx(elf, &index) || !index ||
	    section_header(elf_getscn(elf, index)).sh_type != SHT_STRTAB)
		return NULL;
	names = section_read(elf_getscn(elf, index), MAX_SECTION_NAMES_BYTES);
	for (Elf_Scn *section = NULL; names && (section = elf_nextscn(elf, section));) {
		GElf_Shdr header = section_header(section);

		if (header.sh_type != SHT_NOBITS && is_named(names, header.sh_name, name))
			return section;
	}
	return NULL;
}

Elf_Scn *section_by_type(Elf *elf, GElf_Word type)
{
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
		if (section_header(section).sh_type == type)
			return section;
	return NULL;
}

Elf_Data *section_read(Elf_Scn *section, uint64_t max_bytes)
{
	GElf_Shdr header = section_header(section);
	Elf_Data *data;

	if (!header.sh_size || header.sh_size > max_bytes || header.sh_flags & SHF_COMPRESSED)
		return NULL;
	data = elf_getdata(section, NULL);
	return data && data->d_buf && data->d_size ? data : NULL;
}

bool segment_next(Elf *elf, GElf_Word type, int *index, GElf_Phdr *segment)
{
	while (gelf_getphdr(elf, (*index)++, segment))
		if (segment->p_type == type)
			return true;
	return false;
}
