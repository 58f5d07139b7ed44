/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Registers by DWARF number, and the conventions of the stack. */
#ifndef PROFCTL_BINARY_CFI_ARCH_H
#define PROFCTL_BINARY_CFI_ARCH_H

#include <elf.h>
#include <stdint.h>
#include <string.h>

#if defined(__x86_64__)
#define ARCH_MACHINE EM_X86_64
#define ARCH_REG_COUNT 16
#define ARCH_RESULT 0
#define ARCH_FP 6
#define ARCH_SP 7
#define ARCH_RETURN 16 /* no real register; in an expression, the PC */
#define ARCH_SAVED 3, 12, 13, 14, 15 /* by the callee, besides the frame pointer */
#define ARCH_SAVED_COUNT 5
#define ARCH_SAVED_MASK 0xf008U
#define ARCH_RED_ZONE 128
#define ARCH_CODE_UNIT 1
#define ARCH_CODE_MASK UINT64_MAX
#elif defined(__aarch64__)
#define ARCH_MACHINE EM_AARCH64
#define ARCH_REG_COUNT 32
#define ARCH_RESULT 0
#define ARCH_FP 29
#define ARCH_SP 31
#define ARCH_RETURN 30
#define ARCH_SAVED 19, 20, 21, 22, 23, 24, 25, 26, 27, 28
#define ARCH_SAVED_COUNT 10
#define ARCH_SAVED_MASK 0x1ff80000U
#define ARCH_RED_ZONE 0
#define ARCH_CODE_UNIT 4
#define ARCH_CODE_MASK (UINT64_MAX >> 16) /* strips pointer authentication */
#else
#error "The unwinder does not know this architecture."
#endif

#define ARCH_IS_X86 (ARCH_MACHINE == EM_X86_64)
#define WORD 8
#define FRAME_RECORD 16 /* the caller's frame pointer, then the return address */

static inline uint64_t word_at(const uint8_t *bytes)
{
	uint64_t word;

	memcpy(&word, bytes, WORD);
	return word;
}

#endif
