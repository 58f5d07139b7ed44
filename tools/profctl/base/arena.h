/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Memory that is freed all at once. A zeroed arena is empty and ready. */
#ifndef PROFCTL_BASE_ARENA_H
#define PROFCTL_BASE_ARENA_H

#include <stddef.h>

struct arena {
	struct arena_block *blocks;
	size_t unused; /* bytes at the end of the newest block */
};

void arena_deinit(struct arena *arena);

/* The memory is zeroed, and aligned for any integer or pointer. */
void *arena_alloc(struct arena *arena, size_t bytes) __attribute__((returns_nonnull));

/* A NUL-terminated copy. */
char *arena_text(struct arena *arena, const char *bytes, size_t length);

/* The two strings, end to end. */
char *arena_join(struct arena *arena, const char *first, const char *second);

/* Returns items, or a copy, with room for one more. The array must have grown only this way. */
void *arena_extend(struct arena *arena, void *items, size_t count, size_t size);

/* Adds a zeroed item to an array and its count, and gives the item's address. */
#define arena_append(arena, items, count) \
	((items) = arena_extend(arena, items, count, sizeof(*(items))), &(items)[(count)++])

#endif
