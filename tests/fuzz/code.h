/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The code of a made-up process: real programs, generated code, and a file with any CFI at all. */
#ifndef TESTS_FUZZ_CODE_H
#define TESTS_FUZZ_CODE_H

#include <libelf.h>

#include "unwind/unwind.h"

#define CODE_REGIONS 8

struct code {
	struct code_region regions[CODE_REGIONS];
	void *image;
	Elf *elf;
};

/* The last region's one function gets these instructions. Some lengths also damage its entry. */
void code_init(struct code *code, const uint8_t *instructions, size_t length);
void code_deinit(struct code *code);

/* An address near the start of one of the region's functions or sections. */
uint64_t code_address(const struct code *code, size_t region, size_t landmark, uint64_t offset);

#endif
