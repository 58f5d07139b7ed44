/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The function names of one ELF file: symtab, dynsym, MiniDebugInfo, Go's table and PLT stubs. */
#ifndef PROFCTL_BINARY_SYMBOLS_H
#define PROFCTL_BINARY_SYMBOLS_H

#include "base/table.h"
#include "binary/object.h"

struct elf_symbols;

struct function_symbol {
	const char *name; /* demangled, and any bytes; lasts as long as its table */
	uint64_t start;
	const char *symbol; /* not demangled; only from an ELF file */
	uint32_t size; /* 0 if unknown */
};

/* Reads now all that it will need, so that the files can be closed. Either may be NULL. */
struct elf_symbols *elf_symbols_create(const struct object *object, const struct object *debug);
void elf_symbols_destroy(struct elf_symbols *symbols);

/* Whether it has more than the exported names, so that a debug file would add nothing. */
bool elf_symbols_are_full(const struct elf_symbols *symbols);

/* Adds the names of a debug file that came later. The object can then be destroyed. */
void elf_symbols_add(struct elf_symbols *symbols, const struct object *debug);

/*
 * By link address. False unless a function really covers it: a wrong name is worse than none.
 * Functions that were folded into one read "a [or b]".
 */
bool elf_symbols_find(struct elf_symbols *symbols, uint64_t address, struct function_symbol *found);

/* See binary_bias(). */
bool elf_symbols_bias(const struct elf_symbols *symbols, const struct names *starts,
		      uint64_t *bias);

/* Roughly the memory that it takes. */
size_t elf_symbols_bytes(const struct elf_symbols *symbols);

/* What starts at one address. */
struct function_names {
	const struct function_symbol
		*items; /* the best first, each without its twins; may repeat */
	size_t count;
	uint32_t size;
	bool is_unsized; /* the size is only the most that it can be */
	bool is_stub, is_resolver;
	bool is_untyped; /* no symbol says that it is a function */
};

/* In order of address, until visit() returns false. The names last only for that call. */
void elf_symbols_list(const struct object *object, const struct object *debug,
		      bool (*visit)(void *context, const struct function_names *names),
		      void *context);

#endif
