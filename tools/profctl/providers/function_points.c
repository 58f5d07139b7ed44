// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The entries and returns of a file's functions. */
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/table.h"
#include "binary/cfi/frame_table.h"
#include "binary/symbols.h"
#include "providers/conventions.h"
#include "providers/internal.h"

#define MAX_FUNCTION_POINTS (1U << 22)
#define MAX_NAMES_BYTES (512 * MIB)
#define GO_FLAG_ASSEMBLY 4

#define ENTER_HOOK "__cyg_profile_func_enter"
#define EXIT_HOOK "__cyg_profile_func_exit"

struct lister {
	struct points *points;
	const struct linkage *linkage;
	struct go_table go;
	struct loader_hook loader;
	struct call_arguments *arguments; /* by convention */
	struct names ifuncs;
	uint64_t name_bytes;
	bool imports_enter, imports_exit; /* if it calls them at all */
};

static bool ends_with(const char *text, const char *ending)
{
	size_t length = strlen(text), tail = strlen(ending);

	return length >= tail && !strcmp(text + length - tail, ending);
}

static bool is_hook(const char *symbol)
{
	return !strcmp(symbol, ENTER_HOOK) || !strcmp(symbol, EXIT_HOOK);
}

static bool has_name(const struct function_names *names, const char *symbol)
{
	for (size_t i = 0; i < names->count; i++)
		if (!strcmp(names->items[i].symbol, symbol))
			return true;
	return false;
}

/* Of a stripped function in assembly, nothing tells which of Go's two conventions it has. */
static enum convention convention_of(const struct lister *lister,
				     const struct function_symbol *best)
{
	struct go_function function;

	if (!lister->go.is_go)
		return CONVENTION_C;
	if (ends_with(best->symbol, ".abi0"))
		return CONVENTION_GO_STACK;
	if (!lister->go.function_count)
		return strchr(best->symbol, '.') ? CONVENTION_UNKNOWN : CONVENTION_C;
	if (!go_table_find(&lister->go, best->start, &function))
		return CONVENTION_C;
	return function.flags & GO_FLAG_ASSEMBLY && !lister->linkage->full.symbols ?
		       CONVENTION_UNKNOWN :
		       CONVENTION_GO;
}

/* An untyped symbol may mark data, which a breakpoint would change. */
static bool is_entry(const struct lister *lister, const struct function_names *names)
{
	const struct function_symbol *best = names->items;

	if (names->is_stub)
		return (lister->imports_enter && !strcmp(best->symbol, ENTER_HOOK)) ||
		       (lister->imports_exit && !strcmp(best->symbol, EXIT_HOOK));
	if (names->is_untyped && best->start != lister->linkage->header.e_entry &&
	    frame_table_function_start(lister->points->code.frames, best->start) != best->start)
		return false;
	return !names->is_resolver;
}

static bool has_return_address(const struct lister *lister, uint64_t start)
{
	return start != lister->linkage->header.e_entry &&
	       code_map_frame(&lister->points->code, start) != FRAME_BUILT;
}

static int compare_ranked(const void *left, const void *right, void *context)
{
	const struct function_symbol *items = context;
	size_t a = *(const size_t *)left, b = *(const size_t *)right;

	return strcmp(items[a].name, items[b].name) ?: (a > b) - (a < b);
}

/* Tables repeat each other, and a constructor's two symbols read alike. The caller frees it. */
static bool *find_repeats(const struct function_names *names)
{
	size_t *order = xcalloc(names->count, sizeof(*order));
	bool *is_repeat = xcalloc(names->count, sizeof(*is_repeat));

	for (size_t i = 0; i < names->count; i++)
		order[i] = i;
	qsort_r(order, names->count, sizeof(*order), compare_ranked, (void *)names->items);
	for (size_t i = 1; i < names->count; i++)
		is_repeat[order[i]] =
			!strcmp(names->items[order[i]].name, names->items[order[i - 1]].name);
	free(order);
	return is_repeat;
}

/* A piece that the compiler moved out of a function is jumped to, in mid-frame. */
static bool is_left_out(const char *symbol, enum convention convention)
{
	if (convention == CONVENTION_C && symbol_is_fragment(symbol))
		return true;
	return !strcmp(symbol, "runtime.text") || !strcmp(symbol, "runtime.etext");
}

static const char *keep_name(struct lister *lister, const char *name)
{
	lister->name_bytes += strlen(name);
	return arena_text(&lister->points->arena, name, strlen(name));
}

/* Where the suffix starts that a compiler gives its own copy of a whole function, or NULL. */
static const char *copy_suffix(const char *symbol, bool *keeps_arguments)
{
	static const char *const reshaped[] = { ".constprop.", ".isra.", ".specialized.",
						".argprom", ".argelim" };
	const char *suffix = strchr(symbol, '.');

	if (!suffix || suffix == symbol || strstr(suffix, ".part."))
		return NULL;
	*keeps_arguments = false;
	for (size_t i = 0; i < ARRAY_SIZE(reshaped); i++)
		if (strstr(suffix, reshaped[i]))
			return suffix;
	*keeps_arguments = true;
	return strstr(suffix, ".lto_priv.") || strstr(suffix, ".__uniq.") ? suffix : NULL;
}

/* Calls of scale() may all go to scale.constprop.0, so that answers to the source's name too. */
static void add_source_name(struct lister *lister, struct point point)
{
	bool keeps_arguments;
	const char *suffix = copy_suffix(point.symbol, &keeps_arguments);
	struct arena *arena = &lister->points->arena;
	const char *end;

	if (!suffix)
		return;
	end = point.function == point.symbol ? suffix : strstr(point.function, " [clone .");
	if (!end)
		return;
	point.function = arena_text(arena, point.function, end - point.function);
	point.symbol = arena_text(arena, point.symbol, suffix - point.symbol);
	if (!keeps_arguments)
		point.arguments = lister->arguments[CONVENTION_RESHAPED].on_entry;
	point_array_add(&lister->points->functions, point);
}

/* glibc's two hooks are one function, so their callers' stubs stand in for them. */
static void add_entries(struct lister *lister, const struct function_names *names,
			enum convention convention, struct point point)
{
	bool has_both_hooks = has_name(names, ENTER_HOOK) && has_name(names, EXIT_HOOK);
	bool *is_repeat = find_repeats(names);

	for (size_t i = 0; i < names->count; i++) {
		const struct function_symbol *alias = &names->items[i];

		if (is_repeat[i] || is_left_out(alias->symbol, convention) ||
		    (has_both_hooks && is_hook(alias->symbol)))
			continue;
		point.function = point.symbol = keep_name(lister, alias->symbol);
		if (alias->name != alias->symbol && !names->is_stub)
			point.function = keep_name(lister, alias->name);
		point_array_add(&lister->points->functions, point);
		if (convention == CONVENTION_C)
			add_source_name(lister, point);
	}
	free(is_repeat);
}

/* One for each entry from the first on. */
static void add_returns(struct point_array *array, size_t first,
			const struct call_arguments *arguments,
			const struct call_arguments *reshaped)
{
	for (size_t i = first, end = array->count; i < end; i++) {
		struct point point = array->items[i];

		point.kind = POINT_RETURN;
		point.name = "return";
		point.arguments =
			(point.arguments == reshaped->on_entry ? reshaped : arguments)->on_return;
		point.argument_count = RETURN_ARGUMENTS;
		point_array_add(array, point);
	}
}

static void add_function(struct lister *lister, const struct function_names *names,
			 enum convention convention)
{
	struct point point = points_bare(lister->points, names->items->start);
	struct point_array *array = &lister->points->functions;
	size_t first = array->count;

	point.kind = POINT_ENTRY;
	point.provider = "pid";
	point.name = "entry";
	point.arguments = lister->arguments[convention].on_entry;
	point.argument_count = ENTRY_ARGUMENTS;
	add_entries(lister, names, convention, point);
	if (!names->is_stub && has_return_address(lister, point.address))
		add_returns(array, first, &lister->arguments[convention],
			    &lister->arguments[CONVENTION_RESHAPED]);
}

static bool visit(void *context, const struct function_names *names)
{
	struct lister *lister = context;
	uint64_t offset = object_file_offset(lister->points->object, names->items->start);
	enum convention convention = convention_of(lister, names->items);
	bool has_entry = is_entry(lister, names);

	if (has_entry || names->is_stub || names->is_resolver)
		code_map_add(&lister->points->code, names, convention != CONVENTION_C);
	for (size_t i = 0; names->is_resolver && i < names->count; i++)
		if (!names_find(&lister->ifuncs, names->items[i].symbol))
			names_add(&lister->ifuncs, names->items[i].symbol, lister);
	if (offset && offset != lister->loader.offset && has_entry)
		add_function(lister, names, convention);
	return lister->points->functions.count < MAX_FUNCTION_POINTS &&
	       lister->name_bytes < MAX_NAMES_BYTES;
}

/* glibc keeps an old memcpy beside the IFUNC. A probe on it would match, and hardly ever fire. */
static void drop_namesakes(struct point_array *array, const struct names *ifuncs)
{
	size_t kept = 0;

	for (size_t i = 0; i < array->count; i++)
		if (!names_find(ifuncs, array->items[i].symbol))
			array->items[kept++] = array->items[i];
	array->count = kept;
}

static int compare_places(const void *left, const void *right, void *context)
{
	size_t a = *(const size_t *)left, b = *(const size_t *)right;
	const struct point *items = context;

	if (items[a].offset != items[b].offset)
		return items[a].offset < items[b].offset ? -1 : 1;
	return (int)items[a].kind - (int)items[b].kind ?: (a > b) - (a < b);
}

/* They came in order of address, which a linker script can make another than the file's. */
static void sort_by_offset(struct point_array *array)
{
	size_t *order = xcalloc(array->count, sizeof(*order));
	struct point *sorted = xcalloc(array->count, sizeof(*sorted));

	for (size_t i = 0; i < array->count; i++)
		order[i] = i;
	qsort_r(order, array->count, sizeof(*order), compare_places, array->items);
	for (size_t i = 0; i < array->count; i++)
		sorted[i] = array->items[order[i]];
	free(order);
	free(array->items);
	array->items = sorted;
	array->capacity = array->count;
}

void points_read_functions(struct points *points)
{
	Elf *elf = object_elf(points->object);
	struct lister lister = {
		.points = points,
		.linkage = points_linkage(points),
		.arguments =
			arena_alloc(&points->arena, CONVENTION_COUNT * sizeof(*lister.arguments)),
	};

	for (int i = 0; i < CONVENTION_COUNT; i++)
		call_arguments_init(&lister.arguments[i], &lister.linkage->header, i);
	lister.imports_enter = !linkage_search(lister.linkage, ENTER_HOOK);
	lister.imports_exit = !linkage_search(lister.linkage, EXIT_HOOK);
	code_map_init(&points->code, points_linkage(points));
	go_table_init(&lister.go, elf);
	points_loader_hook(points, &lister.loader);
	names_init(&lister.ifuncs);
	elf_symbols_list(points->object, binary_debug_file(points->binary), visit, &lister);
	drop_namesakes(&points->functions, &lister.ifuncs);
	names_deinit(&lister.ifuncs);
	if (points->functions.count)
		sort_by_offset(&points->functions);
}

static const char *explain_symbol(const GElf_Sym *symbol, const char *rest)
{
	if (*rest)
		return strstr(rest, ".part.") ?
			       "the compiler inlined that function, and left only a part of it, as NAME.part.N" :
			       NULL;
	switch (GELF_ST_TYPE(symbol->st_info)) {
	case STT_NOTYPE:
		return "that symbol is a bare label, which may mark data; give it .type NAME, @function";
	case STT_OBJECT:
		return "that symbol is data, not a function";
	default:
		return NULL;
	}
}

const char *points_why_no_function(struct points *points, const char *function)
{
	const struct linkage *linkage = points_linkage(points);
	const struct symbol_table *table =
		linkage->full.symbols ? &linkage->full : &linkage->dynamic;
	size_t length = strlen(function);
	const char *name, *reason = NULL;
	GElf_Sym symbol;

	for (size_t i = 0; !reason && (name = symbol_table_get(table, i, &symbol)); i++)
		if (symbol.st_shndx != SHN_UNDEF && !strncmp(name, function, length) &&
		    (!name[length] || name[length] == '.'))
			reason = explain_symbol(&symbol, name + length);
	return reason;
}
