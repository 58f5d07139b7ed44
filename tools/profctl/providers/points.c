// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "providers/points.h"

#include <stdlib.h>

#include "base/memory.h"
#include "binary/cfi/arch.h"
#include "providers/internal.h"

/* In struct r_debug, three words come before r_state. */
#define STATE_WORD 3

struct points *points_create(struct binary *binary)
{
	struct points *points = xcalloc(1, sizeof(*points));

	points->binary = binary;
	points->object = binary_code(binary);
	names_init(&points->dynamic_names);
	return points;
}

void points_destroy(struct points *points)
{
	if (!points)
		return;
	if (points->functions.is_read)
		code_map_deinit(&points->code);
	names_deinit(&points->dynamic_names);
	linkage_deinit(&points->linkage);
	arena_deinit(&points->arena);
	free(points->statics.items);
	free(points->functions.items);
	free(points);
}

struct linkage *points_linkage(struct points *points)
{
	if (!points->linkage.object)
		linkage_init(&points->linkage, points->binary);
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

struct code_map *points_code(struct points *points)
{
	points_of_functions(points);
	return &points->code;
}

static int compare_offset(const void *offset, const void *point)
{
	uint64_t a = *(const uint64_t *)offset, b = ((const struct point *)point)->offset;

	return (a > b) - (a < b);
}

/* A static probe can be any instruction, and the kernel has one semaphore for each breakpoint. */
struct point points_bare(struct points *points, uint64_t address)
{
	struct point point = { .address = address,
			       .offset = object_file_offset(points->object, address) };
	struct point_list statics = points_static(points);
	const struct point *same = NULL;

	if (statics.count)
		same = bsearch(&point.offset, statics.items, statics.count, sizeof(*same),
			       compare_offset);
	if (same) {
		point.semaphore = same->semaphore;
		point.semaphore_distance = same->semaphore_distance;
	}
	return point;
}

bool points_links_to(struct points *points, const char *symbol, uint64_t *slot)
{
	struct linkage *linkage = points_linkage(points);
	const char *name;
	GElf_Sym entry;

	for (size_t i = 0;
	     !points->has_dynamic_names && (name = symbol_table_get(&linkage->dynamic, i, &entry));
	     i++)
		if (!names_find(&points->dynamic_names, name))
			names_add(&points->dynamic_names, name, points);
	points->has_dynamic_names = true;
	if (!names_find(&points->dynamic_names, symbol))
		return false;
	if (linkage_resolve(linkage, symbol, REFERENCE_SLOT, slot))
		*slot = 0;
	return true;
}

/* The array's first word is in the file only if the linker has applied its relocation. */
static uint64_t first_constructor(Elf *elf)
{
	struct span array = span_of_section(elf, ".init_array");
	Elf_Data *data = section_read(section_by_name(elf, ".rela.dyn"), MAX_TABLE_BYTES);
	GElf_Rela relocation;

	if (array.size < WORD)
		return 0;
	for (int i = 0; data && gelf_getrela(data, i, &relocation); i++)
		if (relocation.r_offset == array.address)
			return GELF_R_SYM(relocation.r_info) ? 0 : relocation.r_addend;
	return word_at(array.bytes);
}

uint64_t points_initializer(struct points *points)
{
	Elf *elf = object_elf(points->object);
	uint64_t address = dynamic_value(elf, DT_INIT) ?: first_constructor(elf);

	return address ? object_file_offset(points->object, address) : 0;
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
