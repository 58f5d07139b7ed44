// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "binary/cfi/debug_frame.h"

#include "binary/sections.h"

Dwarf *debug_frame_open(Elf *elf)
{
	static const char *const names[] = { "frame", NULL };

	return dwarf_sections_open(elf, names, MAX_TABLE_BYTES);
}
