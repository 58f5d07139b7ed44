/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The sizes of compiled BPF functions, which kallsyms leaves out. */
#ifndef PROFCTL_TARGET_KERNEL_BPF_H
#define PROFCTL_TARGET_KERNEL_BPF_H

#include "binary/symtab.h"

/* Adds a nameless entry where each ends. Without CAP_SYS_ADMIN it finds none. */
void bpf_add_function_ends(struct symtab *symtab);

#endif
