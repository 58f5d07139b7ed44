/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* .debug_frame without the rest of the debugging information, which can run to gigabytes. */
#ifndef PROFCTL_BINARY_CFI_DEBUG_FRAME_H
#define PROFCTL_BINARY_CFI_DEBUG_FRAME_H

#include <elfutils/libdw.h>

/* NULL if the file has none. The caller ends it with dwarf_end(). */
Dwarf *debug_frame_open(Elf *elf);

#endif
