/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Finding the entries of a .eh_frame or .debug_frame section. An FDE describes one function, and
 * points to a CIE, which holds what many FDEs have in common. Both end in instructions, which
 * binary/cfi/program.h runs.
 */
#ifndef PROFCTL_BINARY_CFI_FDE_H
#define PROFCTL_BINARY_CFI_FDE_H

#include <libelf.h>

#include "binary/cfi/reader.h"

struct cie {
	uint64_t code_factor, data_factor; /* of the instructions' operands */
	uint64_t return_column; /* the register whose rule gives the return address */
	uint8_t pointer_encoding;
	bool has_augmentation_data, has_lsda, is_signal;
	struct reader instructions;
};

struct fde {
	uint64_t start, size; /* of the code, by link address */
	bool has_lsda; /* a table of the function's landing pads, for exceptions */
	struct reader instructions;
	const struct cie *cie; /* lasts until the next FDE is read from the section */
	uint64_t next_offset; /* of the entry after it in the section */
};

struct cfi_section;

/*
 * These read the section's bytes, which last as long as the Elf handle, but parse nothing yet.
 * They return NULL if there is no such section, which the functions below take for an empty one.
 */
struct cfi_section *cfi_open_eh_frame(Elf *elf);
struct cfi_section *cfi_open_debug_frame(Elf *elf);
void cfi_close(struct cfi_section *section);

/* The FDE that covers an address. False if there is none, or it is damaged. */
bool fde_find(struct cfi_section *section, uint64_t address, struct fde *fde);

/* The FDEs in order of address. False for one that is damaged. */
size_t fde_count(struct cfi_section *section);
bool fde_at(struct cfi_section *section, size_t position, struct fde *fde);

/* Replaces an FDE by the one that was written after it, wherever that one's code lies. */
bool fde_next(struct cfi_section *section, struct fde *fde);

/* Reads an address among an FDE's instructions. */
uint64_t fde_read_address(const struct cfi_section *section, const struct fde *fde,
			  struct reader *reader);

#endif
