/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * libdw makes room for any register that an instruction names, up to 2 GB, and copies all that for
 * each state that it is told to remember. So it gets no CFI that has not been looked through here.
 */
#ifndef PROFCTL_BINARY_CFI_CFI_LIMITS_H
#define PROFCTL_BINARY_CFI_CFI_LIMITS_H

#include "binary/sections.h"

/* Both are for a native file, and return false if one look-up might cost much time or memory. */
bool eh_frame_is_modest(Elf *elf);

/* Call it once libdw has unpacked the section. */
bool debug_frame_is_modest(Elf *elf);

#endif
