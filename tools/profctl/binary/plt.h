/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Names for the stubs of the PLT, which have no symbols. */
#ifndef PROFCTL_BINARY_PLT_H
#define PROFCTL_BINARY_PLT_H

#include "binary/functions.h"
#include "binary/sections.h"

void plt_add_stubs(struct functions *functions, Elf *elf, const struct symbol_table *dynamic);

#endif
