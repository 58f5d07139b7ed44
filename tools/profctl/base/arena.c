// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "base/arena.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

#define BLOCK_BYTES 16384

struct arena_block {
	struct arena_block *next;
	size_t size;
	char bytes[];
};

void arena_deinit(struct arena *arena)
{
	while (arena->blocks) {
		struct arena_block *block = arena->blocks;

		arena->blocks = block->next;
		free(block);
	}
	arena->unused = 0;
}

static void add_block(struct arena *arena, size_t size)
{
	struct arena_block *block = xcalloc(1, sizeof(*block) + size);

	block->next = arena->blocks;
	block->size = size;
	arena->blocks = block;
	arena->unused = size;
}

void *arena_alloc(struct arena *arena, size_t bytes)
{
	size_t size = (bytes + sizeof(uint64_t) - 1) & ~(sizeof(uint64_t) - 1);
	void *memory;

	if (!arena->blocks || size > arena->unused)
		add_block(arena, size > BLOCK_BYTES ? size : BLOCK_BYTES);
	memory = arena->blocks->bytes + arena->blocks->size - arena->unused;
	arena->unused -= size;
	return memory;
}

char *arena_text(struct arena *arena, const char *bytes, size_t length)
{
	return memcpy(arena_alloc(arena, length + 1), bytes, length);
}

char *arena_join(struct arena *arena, const char *first, const char *second)
{
	char *text = arena_alloc(arena, strlen(first) + strlen(second) + 1);

	stpcpy(stpcpy(text, first), second);
	return text;
}

/* The capacity is always the next power of two, so it need not be stored. */
void *arena_extend(struct arena *arena, void *items, size_t count, size_t size)
{
	if (!count)
		return arena_alloc(arena, size);
	if (count & (count - 1))
		return items;
	return memcpy(arena_alloc(arena, 2 * count * size), items, count * size);
}
