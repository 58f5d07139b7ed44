/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* One ELF file's call-frame information, reduced once for each address to a small rule. */
#ifndef PROFCTL_BINARY_CFI_FRAME_TABLE_H
#define PROFCTL_BINARY_CFI_FRAME_TABLE_H

#include <libelf.h>
#include <stdbool.h>
#include <stdint.h>

struct frame_table;
struct rule;
struct rule_cache;

/*
 * Reads now all that it will need, so that the files can be closed. Both handles must outlast
 * the table; debug may be NULL. A damaged file gives a table with no rules.
 */
struct frame_table *frame_table_create(Elf *elf, Elf *debug);
void frame_table_destroy(struct frame_table *table);

/* Also reads the code that has no CFI, so that its rules can be worked out from it. */
void frame_table_keep_bare_code(struct frame_table *table, Elf *elf);

/*
 * The rule at a link address, which lasts until the next look-up. A return address has the rule of
 * its call, which may be in another function.
 */
const struct rule *frame_table_rule(struct frame_table *table, uint64_t pc, bool is_return);

/* Roughly the memory that it takes, beside the sections that it reads whole. */
size_t frame_table_bytes(const struct frame_table *table);

/* The rules that have been looked up so far. */
struct rule_cache *frame_table_cache(struct frame_table *table);

/* The start of the function that covers a link address, even in a stripped file; 0 if unknown. */
uint64_t frame_table_function_start(const struct frame_table *table, uint64_t address);

/* A function, or a part that the compiler split off from one, as .eh_frame describes it. */
struct cfi_function {
	uint64_t start, end;
	uint64_t next_start; /* of the one that is described next, as a .cold part is; or 0 */
	bool has_landing_pads;
};

bool frame_table_function(const struct frame_table *table, uint64_t address,
			  struct cfi_function *function);

#endif
