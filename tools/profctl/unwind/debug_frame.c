// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "unwind/debug_frame.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "unwind/sections.h"

struct hidden {
	Elf_Scn *scn;
	GElf_Shdr header;
};

/* libdw reads every section that it knows, except those that claim to have no contents. */
static size_t hide_others(Elf *elf, Elf_Scn *kept, struct hidden **hidden)
{
	size_t count = 0, capacity = 0;
	GElf_Shdr header;

	for (Elf_Scn *scn = NULL; (scn = elf_nextscn(elf, scn));) {
		if (scn == kept || !strstr(section_name(elf, scn, &header), "debug_"))
			continue;
		*hidden = xgrow(*hidden, &capacity, count + 1, sizeof(**hidden));
		(*hidden)[count++] = (struct hidden){ scn, header };
		header.sh_type = SHT_NOBITS;
		gelf_update_shdr(scn, &header);
	}
	return count;
}

static Dwarf *open_alone(Elf *elf, Elf_Scn *scn)
{
	struct hidden *hidden = NULL;
	size_t count = hide_others(elf, scn, &hidden);
	Dwarf *dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);

	for (size_t i = 0; i < count; i++)
		gelf_update_shdr(hidden[i].scn, &hidden[i].header);
	free(hidden);
	return dwarf;
}

Dwarf *debug_frame_open(Elf *elf)
{
	GElf_Shdr header;
	Elf_Scn *scn = section_find(elf, ".debug_frame", &header);

	if (!scn)
		scn = section_find(elf, ".zdebug_frame", &header);
	return scn ? open_alone(elf, scn) : NULL;
}
