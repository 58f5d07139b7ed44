/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What the readers of a file's points share. */
#ifndef PROFCTL_PROVIDERS_INTERNAL_H
#define PROFCTL_PROVIDERS_INTERNAL_H

#include "base/arena.h"
#include "binary/go_table.h"
#include "binary/symbols.h"
#include "providers/code_map.h"
#include "providers/points.h"

struct point_array {
	struct point *items;
	size_t count, capacity;
	bool is_read;
};

struct points {
	struct binary *binary;
	const struct object *object; /* its code */
	struct arena arena;
	struct point_array statics, functions;
	struct linkage linkage; /* through points_linkage() */
	struct code_map code; /* comes with the functions */
	struct names dynamic_names; /* read when first needed */
	bool has_dynamic_names;
};

struct linkage *points_linkage(struct points *points);
void point_array_add(struct point_array *array, struct point point);

void points_read_notes(struct points *points);
void points_read_functions(struct points *points);

#endif
