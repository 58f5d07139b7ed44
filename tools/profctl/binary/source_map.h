/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Source lines and inlined calls by address, from DWARF. Each unit is read once. */
#ifndef PROFCTL_BINARY_SOURCE_MAP_H
#define PROFCTL_BINARY_SOURCE_MAP_H

#include <stddef.h>
#include <stdint.h>

#include "binary/object.h"

#define MAX_SOURCE_FRAMES 64
#define NAMELESS_INLINE "[inlined]"

struct source_map;

/* Its strings last as long as the map, and are any bytes. */
struct source_frame {
	const char *name; /* of an inlined function, as it is shown; NULL in the last frame */
	const char *declaration; /* that function's, as "file:line"; NULL if unknown */
	const char *file; /* NULL if unknown */
	const char *folder; /* what a relative file is relative to; may be NULL */
	unsigned int line;
};

/* NULL if the file has no debug info. It takes a hold on the file. */
struct source_map *source_map_create(struct object *file);
void source_map_destroy(struct source_map *map);

/* Adds what dwz moved out to a file of its own, before the first lookup. False if it is damaged. */
bool source_map_add_shared(struct source_map *map, struct object *file);

/* All that lookups need has been read by now. Takes NULL. */
void source_map_close_files(struct source_map *map);

const struct object *source_map_file(const struct source_map *map);

/*
 * Returns the number of frames, at least 1: what was inlined at the address, the innermost first,
 * and then the function that holds it all. The map may be NULL.
 */
size_t source_map_find(struct source_map *map, uint64_t address,
		       struct source_frame frames[MAX_SOURCE_FRAMES]);

#endif
