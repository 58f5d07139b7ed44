// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "binary/cfi/cfi_program.h"

#include <dwarf.h>

#define MAX_REGISTER 255
#define MAX_BLOCK_BYTES 255
#define MAX_REMEMBERED_STATES 64
#define LOW_BITS 0x3f

/* r is a register, n another LEB128, b a block, p a pointer, and a digit so many bytes. */
static const char *const operands[LOW_BITS + 1] = {
	[DW_CFA_set_loc] = "p",
	[DW_CFA_advance_loc1] = "1",
	[DW_CFA_advance_loc2] = "2",
	[DW_CFA_advance_loc4] = "4",
	[DW_CFA_offset_extended] = "rn",
	[DW_CFA_restore_extended] = "r",
	[DW_CFA_undefined] = "r",
	[DW_CFA_same_value] = "r",
	[DW_CFA_register] = "rn",
	[DW_CFA_def_cfa] = "nn",
	[DW_CFA_def_cfa_register] = "n",
	[DW_CFA_def_cfa_offset] = "n",
	[DW_CFA_def_cfa_expression] = "b",
	[DW_CFA_expression] = "rb",
	[DW_CFA_offset_extended_sf] = "rn",
	[DW_CFA_def_cfa_sf] = "nn",
	[DW_CFA_def_cfa_offset_sf] = "n",
	[DW_CFA_val_offset] = "rn",
	[DW_CFA_val_offset_sf] = "rn",
	[DW_CFA_val_expression] = "rb",
	[DW_CFA_MIPS_advance_loc8] = "8",
	[DW_CFA_GNU_args_size] = "n",
	[DW_CFA_GNU_negative_offset_extended] = "rn",
};

static bool skip(struct cfi_bytes *bytes, uint64_t count)
{
	if (count > (size_t)(bytes->end - bytes->at))
		return false;
	bytes->at += count;
	return true;
}

static bool take_number(struct cfi_bytes *bytes, uint64_t *number)
{
	*number = 0;
	for (unsigned int shift = 0; shift < 64 && bytes->at < bytes->end; shift += 7) {
		uint8_t byte = *bytes->at++;

		*number |= (uint64_t)(byte & 0x7f) << shift;
		if (byte < 0x80)
			return true;
	}
	return false;
}

bool cfi_skip_pointer(struct cfi_bytes *bytes, size_t size)
{
	uint64_t number;

	return size == SIZE_LEB128 ? take_number(bytes, &number) : skip(bytes, size);
}

bool cfi_skip_block(struct cfi_bytes *bytes)
{
	uint64_t length;

	return take_number(bytes, &length) && length <= MAX_BLOCK_BYTES && skip(bytes, length);
}

static bool skip_operand(struct cfi_bytes *bytes, char kind, size_t pointer_size)
{
	uint64_t number;

	switch (kind) {
	case 'n':
		return take_number(bytes, &number);
	case 'r':
		return take_number(bytes, &number) && number <= MAX_REGISTER;
	case 'b':
		return cfi_skip_block(bytes);
	case 'p':
		return cfi_skip_pointer(bytes, pointer_size);
	default:
		return skip(bytes, kind - '0');
	}
}

/* Three instructions have their first operand in their low bits. */
static const char *operands_of(uint8_t code)
{
	if (code <= LOW_BITS)
		return operands[code] ?: "";
	return (code & ~LOW_BITS) == DW_CFA_offset ? "n" : "";
}

/* libdw stops at an unknown instruction, so what is made of the bytes after one does not matter. */
bool cfi_skip_program(struct cfi_bytes *bytes, size_t pointer_size)
{
	int remembered = 0;

	while (bytes->at < bytes->end && remembered <= MAX_REMEMBERED_STATES) {
		uint8_t code = *bytes->at++;

		remembered += (code == DW_CFA_remember_state) - (code == DW_CFA_restore_state);
		for (const char *kind = operands_of(code); *kind; kind++)
			if (!skip_operand(bytes, *kind, pointer_size))
				return false;
	}
	return remembered <= MAX_REMEMBERED_STATES;
}
