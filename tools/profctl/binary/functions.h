/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Functions by address. They have sizes, and may nest and leave gaps. */
#ifndef PROFCTL_BINARY_FUNCTIONS_H
#define PROFCTL_BINARY_FUNCTIONS_H

#include "base/arena.h"
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum binding {
	BINDING_GLOBAL,
	BINDING_LOCAL,
	BINDING_WEAK,
};

enum function_kind {
	FUNCTION_SIZED,
	FUNCTION_UNSIZED, /* its size is only the most that it can be */
	FUNCTION_STUB, /* in the PLT, and named for what it calls */
	FUNCTION_IFUNC_STUB, /* the same, but all that is known is the resolver's address */
	FUNCTION_DATA, /* only ends the function before it */
};

struct function {
	uint64_t start;
	union {
		const char *name;
		uint64_t resolver;
	};
	uint32_t size;
	uint32_t outer : 24; /* 1 + the index of the nearest that covers its start, or 0 */
	uint32_t kind : 3;
	uint32_t binding : 2;
	uint32_t is_resolver : 1; /* an IFUNC symbol */
	uint32_t is_untyped : 1;
};

/* A zeroed one is empty. */
struct functions {
	struct function *items;
	size_t count, capacity;
	struct function *aliases; /* the other names that sorting took out of items, by address */
	size_t alias_count, alias_capacity;
	struct arena names;
	size_t name_bytes;
	bool is_sorted, has_dropped;
};

void functions_deinit(struct functions *functions);

/* Copies the name, less its decoration. Does nothing once the caps are reached. */
void functions_add(struct functions *functions, struct function function);

/* A copy for the caller to free, by address and then best name first. Call it before finding. */
struct function *functions_with_aliases(const struct functions *functions);

/* The innermost that covers the address, or NULL. It lasts until the next functions_add(). */
const struct function *functions_find(struct functions *functions, uint64_t address);

/* The lesser names of what functions_find() gave, best first; some may repeat. */
const struct function *functions_aliases(const struct functions *functions,
					 const struct function *function, size_t *count);

#endif
