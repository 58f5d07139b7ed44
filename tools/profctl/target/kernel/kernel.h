/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Names for kernel addresses. Modules and BPF programs come and go, so an address must be looked up
 * while its sample is the current event. Nothing is kept of code that has gone.
 */
#ifndef PROFCTL_TARGET_KERNEL_KERNEL_H
#define PROFCTL_TARGET_KERNEL_KERNEL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <linux/dtrace_profile.h>

#include "base/error.h"

struct build_id;
struct kernel_symbols;

/* Kernel addresses change their meaning here. */
struct module_change {
	const char *name; /* NULL when changes were lost: any module may have come or gone */
	enum dtp_module_state state;
	uint64_t text_address, text_bytes;
	uint64_t init_address, init_bytes;
	bool gone_since; /* a later event says so: what /proc now shows is not this module */
};

/* The strings may hold any bytes, and last only until the next call on the kernel_symbols. */
struct kernel_symbol {
	const char *module; /* "vmlinux", a module, or "bpf" and the like; NULL if unknown */
	const char *function; /* NULL if unknown */
	uint64_t module_start, function_start; /* 0 where the name is NULL */
	/*
	 * Generated or unknown code, which changes with no event: ask again for each sample, which
	 * is cheap. Any other answer holds until kernel_symbols_generation() moves.
	 */
	bool is_volatile;
};

/* proc is where to find kallsyms and modules: "/proc", but for tests. Reads nothing yet. */
struct kernel_symbols *kernel_symbols_create(const char *proc);
void kernel_symbols_destroy(struct kernel_symbols *symbols);

/* Call before sampling starts. After an error, which is advice, all else works without names. */
must_check struct error *kernel_symbols_load(struct kernel_symbols *symbols);

/* Call for each EVENT_MODULE, in stream order. */
void kernel_symbols_change(struct kernel_symbols *symbols, const struct module_change *change);

/*
 * time is the sample's. Samples are read a little after they are taken, and a BPF program can take
 * another's address meanwhile, so generated code is named only if it was there at that time.
 */
void kernel_symbols_find(struct kernel_symbols *symbols, uint64_t address, uint64_t time,
			 struct kernel_symbol *found);

/* Moves whenever answers that were not volatile may have become wrong. */
uint64_t kernel_symbols_generation(const struct kernel_symbols *symbols);

/* Of "vmlinux" or a module, as it is loaded now. Gives an empty one if there is none. */
struct build_id kernel_build_id(const char *module);

/* Keys: an address is turned into one while its sample is current, and named later. */

/* The strings last as long as the kernel_symbols, and may hold any bytes. */
struct symbol {
	uint64_t address;
	const char *module; /* "vmlinux" for the kernel itself; NULL if unknown */
	const char *name; /* NULL if unknown */
	uint64_t offset; /* from the start of name */
};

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
