// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "unwind/debug_frame.h"

#include <stdlib.h>

#include "base/memory.h"
#include "object/span.h"

struct hidden {
	Elf_Scn *scn;
	GElf_Shdr header;
};

/* libdw reads every section that it knows, except those that claim to have no contents. */
static size_t hide_others(Elf *elf, Elf_Scn *kept, struct hidden **hidden)
{
	size_t count = 0, capacity = 0;

	for (Elf_Scn *scn = NULL; (scn = elf_nextscn(elf, scn));) {
		GElf_Shdr header = section_header(scn);

		if (scn == kept || header.sh_type != SHT_PROGBITS)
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

static bool is_too_large(Elf_Scn *scn)
{
	GElf_Shdr header = section_header(scn);
	GElf_Chdr packed;

	if (header.sh_size > MAX_TABLE_BYTES)
		return true;
	return header.sh_flags & SHF_COMPRESSED &&
	       (!gelf_getchdr(scn, &packed) || packed.ch_size > MAX_TABLE_BYTES);
}

Dwarf *debug_frame_open(Elf *elf)
{
	Elf_Scn *scn = section_by_name(elf, ".debug_frame");

	if (!scn)
		scn = section_by_name(elf, ".zdebug_frame");
	return scn && !is_too_large(scn) ? open_alone(elf, scn) : NULL;
}
