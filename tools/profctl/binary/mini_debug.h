/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* MiniDebugInfo: an ELF file of symbols, compressed by xz into the section .gnu_debugdata. */
#ifndef PROFCTL_BINARY_MINI_DEBUG_H
#define PROFCTL_BINARY_MINI_DEBUG_H

#include "binary/object.h"

/* NULL if there is none, or it is damaged or too large. */
struct object *mini_debug_open(Elf *elf);

#endif
