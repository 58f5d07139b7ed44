/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Function names by address, at 12 bytes and the name for each. */
#ifndef PROFCTL_BINARY_SYMTAB_H
#define PROFCTL_BINARY_SYMTAB_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum binding {
	BINDING_GLOBAL,
	BINDING_LOCAL,
	BINDING_WEAK,
};

struct symtab_entry {
	uint64_t address;
	uint32_t name : 30; /* where in names; 0 for none */
	uint32_t binding : 2;
} __attribute__((packed, aligned(4)));

/* A zeroed one is empty. A symbol lasts until the next entry. */
struct symtab {
	struct symtab_entry *entries;
	size_t count, capacity;
	char *names;
	size_t names_length, names_capacity;
};

void symtab_deinit(struct symtab *symtab);

/* With a NULL name, it only ends the symbol before it. */
void symtab_add(struct symtab *symtab, uint64_t address, const char *name, enum binding binding);

/* Call before looking anything up. Keeps the most telling name at each address. */
void symtab_sort(struct symtab *symtab);

/* Adds the entries of source that lie from start up to end. */
void symtab_copy(struct symtab *symtab, const struct symtab *source, uint64_t start, uint64_t end);

/* The last entry at or before the address, or NULL. */
const struct symtab_entry *symtab_find(const struct symtab *symtab, uint64_t address);

static inline const char *symtab_name(const struct symtab *symtab, const struct symtab_entry *entry)
{
	return entry && entry->name ? symtab->names + entry->name : NULL;
}

#endif
