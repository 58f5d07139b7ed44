/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* A symbol in DTrace's form: module`name+0xoffset, or as much of that as is known. */
#ifndef PROFCTL_FRAMES_PRINT_H
#define PROFCTL_FRAMES_PRINT_H

#include <stdio.h>

#include "target/kernel/kernel.h"

/* escape is text_print() or one like it. */
void symbol_print(FILE *out, struct symbol symbol, void (*escape)(FILE *, const char *, size_t));

#endif
