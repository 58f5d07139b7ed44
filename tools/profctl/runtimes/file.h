/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The ELF file that a runtime is in, while it is being opened. */
#ifndef PROFCTL_RUNTIMES_FILE_H
#define PROFCTL_RUNTIMES_FILE_H

#include "base/table.h"
#include "binary/object.h"
#include "binary/sections.h"

struct runtime_file {
	struct object *object;
	Elf *elf;
	const char *name; /* its base name */
	uint64_t code_offset, code_address; /* where its first executable mapping starts */
	struct symbol_table exported;
	struct names
		by_name; /* 1 + the index of each exported symbol; filled at the first search */
};

/*
 * The descriptor stays the caller's. False if it is no 64-bit ELF file with code. Deinit either
 * way.
 */
bool runtime_file_init(struct runtime_file *file, int fd, const char *name);
void runtime_file_deinit(struct runtime_file *file);

/* Finds a symbol that the file defines: an exported one, or failing that any. */
bool runtime_file_symbol(struct runtime_file *file, const char *name, GElf_Sym *symbol);

/* The same symbol's link address, or 0. */
uint64_t runtime_file_address(struct runtime_file *file, const char *name);

/* Reads the bytes at a link address as they are in the file, before any relocation. */
bool runtime_file_read(struct runtime_file *file, uint64_t address, void *bytes, size_t size);

/* Whether it is linked against musl, and not glibc. */
bool runtime_file_uses_musl(struct runtime_file *file);

#endif
