// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "binary/dwarf_sections.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/memory.h"
#include "binary/sections.h"

#define MAX_NAMES 16
#define GNU_MAGIC "ZLIB"

struct hidden {
	Elf_Scn *section;
	GElf_Shdr header;
};

struct choice {
	Elf_Scn *sections[MAX_NAMES];
	size_t count;
	uint64_t room;
	bool is_too_large;
};

/* Either way of compressing states the size first, and libelf unpacks no more than that. */
static uint64_t unpacked_size(Elf_Scn *section, bool has_gnu_name)
{
	GElf_Shdr header = section_header(section);
	size_t magic = strlen(GNU_MAGIC);
	GElf_Chdr packed;
	Elf_Data *data;
	uint64_t size;

	if (header.sh_flags & SHF_COMPRESSED)
		return gelf_getchdr(section, &packed) ? packed.ch_size : 0;
	data = has_gnu_name ? section_read(section, UINT64_MAX) : NULL;
	if (!data || data->d_size < magic + sizeof(size) ||
	    memcmp(data->d_buf, GNU_MAGIC, magic) != 0)
		return 0;
	memcpy(&size, (const char *)data->d_buf + magic, sizeof(size));
	return be64toh(size);
}

static Elf_Scn *find(Elf *elf, const char *prefix, const char *name)
{
	char *whole = xasprintf("%s%s", prefix, name);
	Elf_Scn *section = section_by_name(elf, whole);

	free(whole);
	return section;
}

static void choose(struct choice *choice, Elf *elf, const char *name)
{
	Elf_Scn *plain = find(elf, ".debug_", name);
	Elf_Scn *section = plain ?: find(elf, ".zdebug_", name);
	uint64_t size = section_header(section).sh_size;

	if (!size)
		return;
	if (size <= choice->room) {
		uint64_t unpacked = unpacked_size(section, !plain);

		size = MAX(size, unpacked);
	}
	choice->is_too_large |= size > choice->room;
	choice->room -= MIN(size, choice->room);
	choice->sections[choice->count++] = section;
}

static bool is_chosen(const struct choice *choice, const Elf_Scn *section)
{
	for (size_t i = 0; i < choice->count; i++)
		if (choice->sections[i] == section)
			return true;
	return false;
}

/* libdw goes by name, whatever the type, but passes over what claims to have no contents. */
static size_t hide_others(Elf *elf, const struct choice *choice, struct hidden **hidden)
{
	size_t count = 0, capacity = 0, names = 0;

	elf_getshdrstrndx(elf, &names);
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		GElf_Shdr header = section_header(section);

		if (is_chosen(choice, section) || elf_ndxscn(section) == names)
			continue;
		*hidden = xgrow(*hidden, &capacity, count + 1, sizeof(**hidden));
		(*hidden)[count++] = (struct hidden){ section, header };
		header.sh_type = SHT_NOBITS;
		gelf_update_shdr(section, &header);
	}
	return count;
}

/* The section of names cannot be hidden, so it must not pass for one of libdw's. */
static bool has_plain_names(Elf *elf)
{
	const char *name;
	size_t index;

	if (elf_getshdrstrndx(elf, &index))
		return false;
	name = elf_strptr(elf, index, section_header(elf_getscn(elf, index)).sh_name);
	return name && !strstr(name, "debug");
}

Dwarf *dwarf_sections_open(Elf *elf, const char *const *names, uint64_t max_bytes)
{
	struct choice choice = { .room = max_bytes };
	struct hidden *hidden = NULL;
	Dwarf *dwarf;
	size_t count;

	for (; *names && choice.count < MAX_NAMES; names++)
		choose(&choice, elf, *names);
	if (!choice.count || choice.is_too_large || !has_plain_names(elf))
		return NULL;
	count = hide_others(elf, &choice, &hidden);
	dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
	for (size_t i = 0; i < count; i++)
		gelf_update_shdr(hidden[i].section, &hidden[i].header);
	free(hidden);
	return dwarf;
}
