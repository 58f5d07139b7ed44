/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Looks through call-frame instructions, without running them. */
#ifndef PROFCTL_BINARY_CFI_CFI_PROGRAM_H
#define PROFCTL_BINARY_CFI_CFI_PROGRAM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct cfi_bytes {
	const uint8_t *at, *end;
};

/* A pointer's size is in bytes, or this. */
#define SIZE_LEB128 0

/* All of these move on, and return false for what is cut short or over a limit. */
bool cfi_skip_pointer(struct cfi_bytes *bytes, size_t size);
bool cfi_skip_block(struct cfi_bytes *bytes);
bool cfi_skip_program(struct cfi_bytes *bytes, size_t pointer_size);

#endif
