/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Names for kernel addresses. Modules come and go, so an address is turned into a key while its
 * sample is current, and the key is named whenever it is printed.
 */
#ifndef PROFCTL_TARGET_KERNEL_KERNEL_H
#define PROFCTL_TARGET_KERNEL_KERNEL_H

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"
#include "source/event.h"

struct kernel_symbols;

/* The strings last as long as the kernel_symbols, and may hold any bytes. */
struct symbol {
	uint64_t address;
	const char *module; /* "vmlinux" for the kernel itself; NULL if unknown */
	const char *name; /* NULL if unknown */
	uint64_t offset; /* from the start of name */
};

/* proc is where to find kallsyms and modules: "/proc", but for tests. Reads nothing yet. */
struct kernel_symbols *kernel_symbols_create(const char *proc);
void kernel_symbols_destroy(struct kernel_symbols *symbols);

/* Call before sampling starts. After an error, which is advice, all else works without names. */
must_check struct error *kernel_symbols_load(struct kernel_symbols *symbols);

/* Call for each EVENT_MODULE, in stream order. */
void kernel_symbols_change(struct kernel_symbols *symbols, const struct module_change *change);

/* Cheap enough for every frame. Equal keys mean the same code; 0 gives 0. */
uint64_t kernel_symbols_key(struct kernel_symbols *symbols, uint64_t address);

/* The same for a whole stack. */
void kernel_symbols_keys(struct kernel_symbols *symbols, const uint64_t *addresses, size_t count,
			 uint64_t *keys);

/* How many keys were for generated or unknown code, which changes with no event. */
uint64_t kernel_symbols_passing_keys(const struct kernel_symbols *symbols);

struct symbol kernel_symbols_name(struct kernel_symbols *symbols, uint64_t key);

/* The address in kernel_symbols_name(), without the search for a name. */
uint64_t kernel_symbols_address(const struct kernel_symbols *symbols, uint64_t key);

/* The key of the start of the function, or the key itself if it has no name. */
uint64_t kernel_symbols_function(struct kernel_symbols *symbols, uint64_t key);

/* The key of the start of a module's piece of code, or the key itself if it lies in none. */
uint64_t kernel_symbols_module(const struct kernel_symbols *symbols, uint64_t key);

/* The same, but one key for all pieces with one module name. Too slow for every sample. */
uint64_t kernel_symbols_namesake(const struct kernel_symbols *symbols, uint64_t key);

#endif
