/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What the linker made of the names that a file's assembly code used. */
#ifndef PROFCTL_PROVIDERS_CODE_LINKAGE_H
#define PROFCTL_PROVIDERS_CODE_LINKAGE_H

#include "binary/binary.h"
#include "binary/sections.h"

#define MAX_LINKED_NAME 1024

struct linkage {
	struct binary *binary;
	const struct object *object; /* its code */
	GElf_Ehdr header;
	bool is_program; /* and no library */
	struct symbol_table full, dynamic;
	struct linked_name *names; /* sorted when first needed */
	size_t name_count, name_capacity;
	bool has_names;
};

void linkage_init(struct linkage *linkage, struct binary *binary);
void linkage_deinit(struct linkage *linkage);

enum reference {
	REFERENCE_ADDRESS,
	REFERENCE_SLOT, /* the address of its entry in the GOT */
	REFERENCE_FROM_THREAD, /* x86-64's @tpoff */
	REFERENCE_FROM_BLOCK, /* x86-64's @dtpoff */
};

/* Returns NULL, or why it is not known, in words that follow the name. */
const char *linkage_resolve(struct linkage *linkage, const char *name, enum reference reference,
			    uint64_t *value);

/* The address of the first definition, or 0. For a few names, it saves the sorting. */
uint64_t linkage_search(const struct linkage *linkage, const char *name);

#endif
