// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "points/points.h"

#include <stdlib.h>

#include "base/memory.h"
#include "points/hazards.h"
#include "points/internal.h"
#include "unwind/arch.h"

/* In struct r_debug, three words come before r_state. */
#define STATE_WORD 3

struct points *points_create(const struct object *object)
{
	struct points *points = xcalloc(1, sizeof(*points));

	points->object = object;
	return points;
}

void points_destroy(struct points *points)
{
	if (!points)
		return;
	linkage_deinit(&points->linkage);
	elf_symbols_destroy(points->symbols);
	arena_deinit(&points->arena);
	free(points->statics.items);
	free(points->functions.items);
	free(points);
}

struct linkage *points_linkage(struct points *points)
{
	if (!points->linkage.object)
		linkage_init(&points->linkage, points->object);
	return &points->linkage;
}

void point_array_add(struct point_array *array, struct point point)
{
	array->items = xgrow(array->items, &array->capacity, array->count + 1, sizeof(point));
	array->items[array->count++] = point;
}

const char *points_obstacle(const struct points *points)
{
	GElf_Ehdr header = {};

	gelf_getehdr(object_elf(points->object), &header);
	if (header.e_ident[EI_CLASS] != ELFCLASS64)
		return "is a 32-bit program";
	if (header.e_machine != ARCH_MACHINE || header.e_ident[EI_DATA] != ELFDATA2LSB)
		return "is for another kind of machine";
	if (header.e_type != ET_EXEC && header.e_type != ET_DYN)
		return "is neither a program nor a library";
	return NULL;
}

struct point_list points_static(struct points *points)
{
	if (!points->statics.is_read)
		points_read_notes(points);
	points->statics.is_read = true;
	return (struct point_list){ points->statics.items, points->statics.count };
}

struct point_list points_of_functions(struct points *points)
{
	if (!points->functions.is_read)
		points_read_functions(points);
	points->functions.is_read = true;
	return (struct point_list){ points->functions.items, points->functions.count };
}

const char *points_hazard(struct points *points)
{
	if (!points->knows_hazard)
		points->hazard = hazard_of_file(points_linkage(points));
	points->knows_hazard = true;
	return points->hazard;
}

bool points_loader_hook(struct points *points, struct loader_hook *hook)
{
	const struct linkage *linkage = points_linkage(points);
	uint64_t function = linkage_search(linkage, "_dl_debug_state"), state;
	uint64_t word = linkage->header.e_ident[EI_CLASS] == ELFCLASS64 ? 8 : 4;

	*hook = (struct loader_hook){};
	if (!function)
		return false;
	hook->offset = object_file_offset(points->object, function);
	state = linkage_search(linkage, "_r_debug");
	if (state)
		hook->state_distance = state + STATE_WORD * word - function;
	return hook->offset;
}

uint64_t point_argument_value(const struct point_argument *argument, uint64_t fetched)
{
	unsigned int unused = argument->bytes && argument->bytes < 8 ? 64 - 8 * argument->bytes : 0;
	uint64_t top = fetched >> argument->shift << unused;

	return argument->is_signed ? (uint64_t)((int64_t)top >> unused) : top >> unused;
}
