/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Which instructions can be left to the kernel's uprobes. */
#ifndef PROFCTL_PROVIDERS_STEPPING_H
#define PROFCTL_PROVIDERS_STEPPING_H

#include <stdbool.h>
#include <stdint.h>

#define STEPPING_BYTES 4

/* Takes the start of an x86-64 instruction. */
bool x86_is_safe_to_step(const uint8_t code[STEPPING_BYTES]);

/* For this machine's code at that offset of a file. The kernel may yet refuse it. */
bool is_safe_to_step(int fd, uint64_t offset);

#endif
