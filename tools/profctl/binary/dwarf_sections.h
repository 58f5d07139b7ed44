/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Left alone, libdw reads and unpacks every section that it knows, and opens the files they name.
 */
#ifndef PROFCTL_BINARY_DWARF_SECTIONS_H
#define PROFCTL_BINARY_DWARF_SECTIONS_H

#include <elfutils/libdw.h>

/*
 * Shows libdw only the sections .debug_NAME, for a list of names that ends in NULL. Returns NULL if
 * there is none, or if they would unpack to more than max_bytes in all.
 */
Dwarf *dwarf_sections_open(Elf *elf, const char *const *names, uint64_t max_bytes);

#endif
