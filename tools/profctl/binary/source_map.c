// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "binary/source_map.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/param.h>
#include <string.h>

#include "base/arena.h"
#include "base/memory.h"
#include "base/paths.h"
#include "base/table.h"
#include "binary/demangle.h"
#include "binary/sections.h"

#define MAX_DWARF_BYTES (4096 * MIB)
#define MAX_NESTING 256
#define MAX_ORIGINS 16 /* in a chain from a call to its declaration */
#define MAX_RANGES (1U << 24) /* any number of scopes can share one long list */

struct range {
	uint64_t low, high;
	size_t order; /* of adding, in which a scope comes before those inside it */
	const struct range *around;
	struct scope *scope;
};

/* Sorted. They may nest. */
struct ranges {
	struct range *items;
	size_t count, capacity;
};

/* A namespace, class or function, as a part of a qualified name. */
struct declaration {
	Dwarf_Die die;
	struct declaration *parent;
};

/* A unit, or an inlined call. */
struct scope {
	Dwarf_Die die;
	struct scope *caller; /* the inlined call that holds this one */
	struct ranges *calls; /* a unit's, once it has been read */
	const char *name, *declaration; /* a call's, once it has been named */
};

struct source_map {
	Dwarf *dwarf, *shared_dwarf;
	struct object *file, *shared_file;
	size_t ranges_read;
	const char *last_entry; /* in the unit that is being read */
	struct ranges units;
	struct table declarations; /* by the address of their entries, for the units that have been
				      asked about */
	struct names texts;
	struct demangler demangler;
	struct arena arena;
};

/* libdw hands out strings without looking for their ends. It has unpacked the section by now. */
static bool ends_its_strings(Elf *elf, const char *name, const char *gnu_name)
{
	Elf_Scn *section = section_by_name(elf, name) ?: section_by_name(elf, gnu_name);
	Elf_Data *data = section_read(section, MAX_DWARF_BYTES);

	return !data || !((const char *)data->d_buf)[data->d_size - 1];
}

static Dwarf *open_dwarf(struct object *object)
{
	static const char *const names[] = { "info", "abbrev", "line",	   "line_str",	  "str",
					     "addr", "ranges", "rnglists", "str_offsets", NULL };
	uint64_t most = plausible_bytes(object_status(object)), room;
	Dwarf *dwarf;

	room = most = MIN(most, MAX_DWARF_BYTES);
	for (size_t i = 0; names[i]; i++) {
		char *name = xasprintf(".debug_%s", names[i]);

		object_unpack_zstd(object, name, &room);
		free(name);
	}
	dwarf = dwarf_sections_open(object_elf(object), names, most);
	if (dwarf && ends_its_strings(object_elf(object), ".debug_str", ".zdebug_str") &&
	    ends_its_strings(object_elf(object), ".debug_line_str", ".zdebug_line_str"))
		return dwarf;
	dwarf_end(dwarf);
	return NULL;
}

/* Code that the linker discarded is left at address 0. */
static struct scope *add_scope(struct source_map *map, struct ranges *ranges, Dwarf_Die *die,
			       struct scope *caller)
{
	struct scope *scope = arena_alloc(&map->arena, sizeof(*scope));
	Dwarf_Addr base, low, high;

	*scope = (struct scope){ .die = *die, .caller = caller };
	for (ptrdiff_t at = 0;
	     map->ranges_read < MAX_RANGES && (at = dwarf_ranges(die, at, &base, &low, &high)) > 0;
	     map->ranges_read++) {
		if (!low || low >= high)
			continue;
		ranges->items = xgrow(ranges->items, &ranges->capacity, ranges->count + 1,
				      sizeof(struct range));
		ranges->items[ranges->count] =
			(struct range){ low, high, ranges->count, NULL, scope };
		ranges->count++;
	}
	return scope;
}

static int compare_ranges(const void *left, const void *right)
{
	const struct range *a = left, *b = right;

	if (a->low != b->low)
		return a->low < b->low ? -1 : 1;
	return (a->order > b->order) - (a->order < b->order);
}

static const struct range *widen_to(const struct range *range, uint64_t address)
{
	while (range && range->high <= address)
		range = range->around;
	return range;
}

static void sort_ranges(struct ranges *ranges)
{
	if (ranges->count)
		qsort(ranges->items, ranges->count, sizeof(struct range), compare_ranges);
	for (size_t i = 1; i < ranges->count; i++)
		ranges->items[i].around = widen_to(&ranges->items[i - 1], ranges->items[i].low);
}

static struct scope *find_innermost(const struct ranges *ranges, uint64_t address)
{
	size_t low = 0, high = ranges->count;
	const struct range *range;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (ranges->items[middle].low <= address)
			low = middle + 1;
		else
			high = middle;
	}
	range = low ? widen_to(&ranges->items[low - 1], address) : NULL;
	return range ? range->scope : NULL;
}

static bool is_discarded(Dwarf_Die *function)
{
	Dwarf_Addr low;

	return !dwarf_lowpc(function, &low) && !low;
}

/* libdw's own dwarf_getscopes() would go through the unit again for every address. */
static void add_calls(struct source_map *map, struct ranges *calls, Dwarf_Die *parent,
		      struct scope *caller, int depth)
{
	Dwarf_Die die;

	if (depth > MAX_NESTING || dwarf_child(parent, &die))
		return;
	do {
		int tag = dwarf_tag(&die);

		/* A sibling that is also a child would double the work at each level. */
		if ((const char *)die.addr <= map->last_entry)
			return;
		map->last_entry = die.addr;
		if (tag == DW_TAG_inlined_subroutine)
			add_calls(map, calls, &die, add_scope(map, calls, &die, caller), depth + 1);
		else if (tag != DW_TAG_subprogram)
			add_calls(map, calls, &die, caller, depth + 1);
		else if (!is_discarded(&die))
			add_calls(map, calls, &die, NULL, depth + 1);
	} while (!dwarf_siblingof(&die, &die));
}

static const struct ranges *unit_calls(struct source_map *map, struct scope *unit)
{
	if (!unit->calls) {
		unit->calls = arena_alloc(&map->arena, sizeof(*unit->calls));
		map->last_entry = unit->die.addr;
		add_calls(map, unit->calls, &unit->die, NULL, 0);
		sort_ranges(unit->calls);
	}
	return unit->calls;
}

/* The units say where their code is themselves, since not every compiler writes .debug_aranges. */
struct source_map *source_map_create(struct object *file)
{
	struct source_map *map = xcalloc(1, sizeof(*map));
	Dwarf_CU *unit = NULL;
	Dwarf_Die die;

	table_init(&map->declarations, 1);
	names_init(&map->texts);
	map->file = object_hold(file);
	map->dwarf = open_dwarf(file);
	while (!dwarf_get_units(map->dwarf, unit, &unit, NULL, NULL, &die, NULL))
		if (die.addr)
			add_scope(map, &map->units, &die, NULL);
	sort_ranges(&map->units);
	if (map->units.count)
		return map;
	source_map_destroy(map);
	return NULL;
}

bool source_map_add_shared(struct source_map *map, struct object *file)
{
	map->shared_dwarf = open_dwarf(file);
	if (!map->shared_dwarf)
		return false;
	map->shared_file = object_hold(file);
	dwarf_setalt(map->dwarf, map->shared_dwarf);
	return true;
}

void source_map_close_files(struct source_map *map)
{
	if (!map)
		return;
	object_close_file(map->file);
	object_close_file(map->shared_file);
}

const struct object *source_map_file(const struct source_map *map)
{
	return map->file;
}

void source_map_destroy(struct source_map *map)
{
	if (!map)
		return;
	for (size_t i = 0; i < map->units.count; i++) {
		struct scope *unit = map->units.items[i].scope;

		if (unit->calls)
			free(unit->calls->items);
		unit->calls = NULL;
	}
	free(map->units.items);
	table_deinit(&map->declarations);
	names_deinit(&map->texts);
	arena_deinit(&map->arena);
	dwarf_end(map->dwarf);
	dwarf_end(map->shared_dwarf);
	object_release(map->file);
	object_release(map->shared_file);
	free(map);
}

static const char *text_of(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static Dwarf_Word number_of(Dwarf_Die *die, unsigned int name, Dwarf_Word otherwise)
{
	Dwarf_Attribute attribute;
	Dwarf_Word number;

	return dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &number) ? otherwise :
										       number;
}

static bool is_class(int tag)
{
	return tag == DW_TAG_class_type || tag == DW_TAG_structure_type || tag == DW_TAG_union_type;
}

/* Holds the address of its struct declaration, or 0. */
static uint64_t *declaration_slot(struct source_map *map, const Dwarf_Die *die)
{
	uint64_t word = (uintptr_t)die->addr;
	struct table_key key = table_key(&word, 1);

	return table_find(&map->declarations, &key) ?: table_add(&map->declarations, &key);
}

static struct declaration *add_declaration(struct source_map *map, const Dwarf_Die *die,
					   struct declaration *parent)
{
	struct declaration *declaration = arena_alloc(&map->arena, sizeof(*declaration));

	*declaration = (struct declaration){ *die, parent };
	*declaration_slot(map, die) = (uintptr_t)declaration;
	return declaration;
}

/* An entry does not know its parent, so a unit's are all noted at once. */
static void add_declarations(struct source_map *map, Dwarf_Die *holder, struct declaration *parent,
			     int depth)
{
	Dwarf_Die die;

	if (depth > MAX_NESTING || dwarf_child(holder, &die))
		return;
	do {
		int tag = dwarf_tag(&die);

		if ((const char *)die.addr <= map->last_entry)
			return;
		map->last_entry = die.addr;
		if (tag == DW_TAG_subprogram || tag == DW_TAG_namespace || is_class(tag))
			add_declarations(map, &die, add_declaration(map, &die, parent), depth + 1);
		else if (tag == DW_TAG_lexical_block)
			add_declarations(map, &die, parent, depth + 1);
	} while (!dwarf_siblingof(&die, &die));
}

/* Calls and definitions point to the entry that stands inside the namespace or class. */
static struct declaration *declaration_of(struct source_map *map, Dwarf_Die die)
{
	Dwarf_Attribute link;
	Dwarf_Die unit;

	for (int i = 0; i < MAX_ORIGINS && (dwarf_attr(&die, DW_AT_abstract_origin, &link) ||
					    dwarf_attr(&die, DW_AT_specification, &link));
	     i++)
		if (!dwarf_formref_die(&link, &die))
			return NULL;
	if (dwarf_diecu(&die, &unit, NULL, NULL) && !*declaration_slot(map, &unit)) {
		add_declaration(map, &unit, NULL);
		map->last_entry = unit.addr;
		add_declarations(map, &unit, NULL, 0);
	}
	return (struct declaration *)(uintptr_t)*declaration_slot(map, &die);
}

/* A lambda is an unnamed class with an operator(), and only its place tells it from the next. */
static char *name_part(Dwarf_Die *die, const char *inner)
{
	const char *name = text_of(die, DW_AT_name);
	const char *kind =
		strncmp(inner, "operator()", strlen("operator()")) ? "unnamed" : "lambda";
	unsigned int line = number_of(die, DW_AT_decl_line, 0);
	unsigned int column = number_of(die, DW_AT_decl_column, 0);

	if (name)
		return xstrdup(name);
	if (!is_class(dwarf_tag(die)))
		return xstrdup("(anonymous namespace)");
	return column ? xasprintf("{%s:%u:%u}", kind, line, column) :
			xasprintf("{%s:%u}", kind, line);
}

/* gcc gives no linkage name to what is local to a file. The caller frees the result. */
static char *qualified_name(struct source_map *map, Dwarf_Die *call, const char *short_name)
{
	struct declaration *declaration = declaration_of(map, *call);
	char *name = xstrdup(short_name);

	while (declaration && declaration->parent && strlen(name) < MAX_DEMANGLED_LENGTH) {
		char *inner = name, *part = name_part(&declaration->parent->die, inner);

		name = xasprintf("%.*s::%s", MAX_DEMANGLED_LENGTH, part, inner);
		declaration = declaration_of(map, declaration->parent->die);
		free(part);
		free(inner);
	}
	return name;
}

/* The caller frees it. */
static char *name_of(struct source_map *map, Dwarf_Die *call)
{
	const char *symbol =
		text_of(call, DW_AT_linkage_name) ?: text_of(call, DW_AT_MIPS_linkage_name);
	const char *name = text_of(call, DW_AT_name);

	if (symbol)
		return demangle(&map->demangler, symbol) ?: xstrdup(symbol);
	return name ? qualified_name(map, call, name) : xstrdup(NAMELESS_INLINE);
}

/* Not dwarf_decl_file(), which takes DWARF 5's file 0 for none. */
static const char *declaring_file(Dwarf_Die *call)
{
	Dwarf_Attribute attribute;
	Dwarf_Files *files;
	Dwarf_Word number;
	Dwarf_Die unit;

	if (dwarf_formudata(dwarf_attr_integrate(call, DW_AT_decl_file, &attribute), &number) ||
	    !dwarf_cu_die(attribute.cu, &unit, NULL, NULL, NULL, NULL, NULL, NULL) ||
	    dwarf_getsrcfiles(&unit, &files, NULL))
		return NULL;
	return dwarf_filesrc(files, number, NULL, NULL);
}

/* Frees the text. A function can be inlined in thousands of places. */
static const char *keep_text(struct source_map *map, char *text)
{
	char *kept = names_find(&map->texts, text);

	if (!kept) {
		kept = arena_text(&map->arena, text, strlen(text));
		names_add(&map->texts, text, kept);
	}
	free(text);
	return kept;
}

static void name_call(struct source_map *map, struct scope *call, struct source_frame *frame)
{
	if (!call->name) {
		const char *file = declaring_file(&call->die);
		unsigned int line = number_of(&call->die, DW_AT_decl_line, 0);

		call->name = keep_text(map, name_of(map, &call->die));
		if (file)
			call->declaration =
				keep_text(map, xasprintf("%s:%u", basename(file), line));
	}
	frame->name = call->name;
	frame->declaration = call->declaration;
}

static struct source_frame line_at(Dwarf_Die *unit, uint64_t address)
{
	Dwarf_Line *line = dwarf_getsrc_die(unit, address);
	int number;

	if (!line || dwarf_lineno(line, &number))
		return (struct source_frame){};
	return (struct source_frame){ NULL, NULL, dwarf_linesrc(line, NULL, NULL),
				      text_of(unit, DW_AT_comp_dir), number };
}

static struct source_frame call_site(Dwarf_Die *unit, Dwarf_Die *call)
{
	Dwarf_Word file = number_of(call, DW_AT_call_file, UINT64_MAX);
	Dwarf_Files *files;

	if (dwarf_getsrcfiles(unit, &files, NULL))
		return (struct source_frame){};
	return (struct source_frame){ NULL, NULL, dwarf_filesrc(files, file, NULL, NULL),
				      text_of(unit, DW_AT_comp_dir),
				      number_of(call, DW_AT_call_line, 0) };
}

size_t source_map_find(struct source_map *map, uint64_t address,
		       struct source_frame frames[MAX_SOURCE_FRAMES])
{
	struct scope *unit = map ? find_innermost(&map->units, address) : NULL;
	struct scope *call = unit ? find_innermost(unit_calls(map, unit), address) : NULL;
	size_t count = 1;

	frames[0] = unit ? line_at(&unit->die, address) : (struct source_frame){};
	for (; call; call = call->caller) {
		/* With too many, the outermost line is still the right one. */
		if (count < MAX_SOURCE_FRAMES)
			name_call(map, call, &frames[count++ - 1]);
		frames[count - 1] = call_site(&unit->die, &call->die);
	}
	return count;
}
