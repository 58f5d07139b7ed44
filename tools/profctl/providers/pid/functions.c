// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "providers/pid/functions.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "binary/cfi/frame_table.h"
#include "binary/go_table.h"
#include "binary/symbols.h"
#include "providers/usdt/notes.h"

/* Where a function finds its integer arguments, and leaves its result. */
enum convention {
	CONVENTION_C,
	CONVENTION_GO,
	CONVENTION_GO_STACK, /* Go's older one, which its assembly code keeps */
	CONVENTION_UNKNOWN,
	CONVENTION_RESHAPED, /* a compiler's copy with other parameters, under its source name */
	CONVENTION_COUNT
};

struct call_arguments {
	struct argument_spec on_entry[ENTRY_ARGUMENTS], on_return[RETURN_ARGUMENTS];
};

#define WORD_BYTES 8
#define RESULT_REGISTER 0

/* Registers are by DWARF number. */
static const struct convention_registers {
	GElf_Half machine;
	enum convention convention;
	uint8_t sp, stack_offset;
	uint8_t register_count, registers[ENTRY_ARGUMENTS];
} conventions[] = {
	{ EM_X86_64, CONVENTION_C, 7, 8, 6, { 5, 4, 1, 2, 8, 9 } },
	{ EM_X86_64, CONVENTION_GO, 7, 8, 9, { 0, 3, 2, 5, 4, 8, 9, 10, 11 } },
	{ EM_X86_64, CONVENTION_GO_STACK, 7, 8, 0, {} },
	{ EM_AARCH64, CONVENTION_C, 31, 0, 8, { 0, 1, 2, 3, 4, 5, 6, 7 } },
	{ EM_AARCH64, CONVENTION_GO, 31, 8, 10, { 0, 1, 2, 3, 4, 5, 6, 7, 8, 9 } },
	{ EM_AARCH64, CONVENTION_GO_STACK, 31, 8, 0, {} },
};

static const struct convention_registers *find_convention(const GElf_Ehdr *header,
							  enum convention convention)
{
	for (size_t i = 0; i < ARRAY_SIZE(conventions); i++)
		if (conventions[i].machine == header->e_machine &&
		    conventions[i].convention == convention)
			return header->e_ident[EI_CLASS] == ELFCLASS64 ? &conventions[i] : NULL;
	return NULL;
}

static struct argument_spec word(struct dtp_fetch fetch)
{
	return (struct argument_spec){ .fetch = fetch, .bytes = WORD_BYTES, .is_signed = true };
}

static struct argument_spec unknown(const char *reason)
{
	return (struct argument_spec){ .bytes = WORD_BYTES, .unsupported = reason };
}

static struct argument_spec argument(const struct convention_registers *call, int number)
{
	if (!call)
		return unknown("the function's calling convention is unknown");
	if (number < call->register_count)
		return word((struct dtp_fetch){ .base = DTP_REG(call->registers[number]) });
	return word((struct dtp_fetch){
		.base = DTP_REG(call->sp),
		.offset = call->stack_offset + (number - call->register_count) * WORD_BYTES,
		.load_bytes = WORD_BYTES,
	});
}

static struct argument_spec result(const struct convention_registers *call)
{
	if (!call)
		return argument(call, 0);
	if (!call->register_count)
		return unknown("the function leaves its result on the stack");
	return word((struct dtp_fetch){ .base = DTP_REG(RESULT_REGISTER) });
}

static void call_arguments_init(struct call_arguments *arguments, const GElf_Ehdr *header,
				enum convention convention)
{
	const struct convention_registers *call = find_convention(header, convention);

	for (int i = 0; i < ENTRY_ARGUMENTS; i++)
		arguments->on_entry[i] = argument(call, i);
	arguments->on_return[0] = word((struct dtp_fetch){});
	arguments->on_return[1] = result(call);
	if (convention != CONVENTION_RESHAPED)
		return;
	arguments->on_return[1] = unknown(
		"the compiler made a copy of the function with other parameters; to read its registers, name the copy, as NAME.* does");
	for (int i = 0; i < ENTRY_ARGUMENTS; i++)
		arguments->on_entry[i] = arguments->on_return[1];
}

#define MAX_FUNCTION_PROBES (1U << 22)
#define MAX_NAMES_BYTES (512 * MIB)
#define GO_FLAG_ASSEMBLY 4

#define ENTER_HOOK "__cyg_profile_func_enter"
#define EXIT_HOOK "__cyg_profile_func_exit"

struct lister {
	struct probe_index *index;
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
	    frame_table_function_start(lister->index->code.frames, best->start) != best->start)
		return false;
	return !names->is_resolver;
}

static bool has_return_address(const struct lister *lister, uint64_t start)
{
	return start != lister->linkage->header.e_entry &&
	       code_map_frame(&lister->index->code, start) != FRAME_BUILT;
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
	return arena_text(&lister->index->arena, name, strlen(name));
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
static void add_source_name(struct lister *lister, struct probe_spec spec)
{
	bool keeps_arguments;
	const char *suffix = copy_suffix(spec.symbol, &keeps_arguments);
	struct arena *arena = &lister->index->arena;
	const char *end;

	if (!suffix)
		return;
	end = spec.function == spec.symbol ? suffix : strstr(spec.function, " [clone .");
	if (!end)
		return;
	spec.function = arena_text(arena, spec.function, end - spec.function);
	spec.symbol = arena_text(arena, spec.symbol, suffix - spec.symbol);
	if (!keeps_arguments)
		spec.arguments = lister->arguments[CONVENTION_RESHAPED].on_entry;
	spec_array_add(&lister->index->functions, spec);
}

/* glibc's two hooks are one function, so their callers' stubs stand in for them. */
static void add_entries(struct lister *lister, const struct function_names *names,
			enum convention convention, struct probe_spec spec)
{
	bool has_both_hooks = has_name(names, ENTER_HOOK) && has_name(names, EXIT_HOOK);
	bool *is_repeat = find_repeats(names);

	for (size_t i = 0; i < names->count; i++) {
		const struct function_symbol *alias = &names->items[i];

		if (is_repeat[i] || is_left_out(alias->symbol, convention) ||
		    (has_both_hooks && is_hook(alias->symbol)))
			continue;
		spec.function = spec.symbol = keep_name(lister, alias->symbol);
		if (alias->name != alias->symbol && !names->is_stub)
			spec.function = keep_name(lister, alias->name);
		spec_array_add(&lister->index->functions, spec);
		if (convention == CONVENTION_C)
			add_source_name(lister, spec);
	}
	free(is_repeat);
}

/* One for each entry from the first on. */
static void add_returns(struct spec_array *array, size_t first,
			const struct call_arguments *arguments,
			const struct call_arguments *reshaped)
{
	for (size_t i = first, end = array->count; i < end; i++) {
		struct probe_spec spec = array->items[i];

		spec.kind = PROBE_RETURN;
		spec.name = "return";
		spec.arguments =
			(spec.arguments == reshaped->on_entry ? reshaped : arguments)->on_return;
		spec.argument_count = RETURN_ARGUMENTS;
		spec_array_add(array, spec);
	}
}

static void add_function(struct lister *lister, const struct function_names *names,
			 enum convention convention)
{
	struct probe_spec spec = usdt_spec_at(lister->index, names->items->start);
	struct spec_array *array = &lister->index->functions;
	size_t first = array->count;

	spec.kind = PROBE_ENTRY;
	spec.provider = "pid";
	spec.name = "entry";
	spec.arguments = lister->arguments[convention].on_entry;
	spec.argument_count = ENTRY_ARGUMENTS;
	add_entries(lister, names, convention, spec);
	if (!names->is_stub && has_return_address(lister, spec.address))
		add_returns(array, first, &lister->arguments[convention],
			    &lister->arguments[CONVENTION_RESHAPED]);
}

static bool visit(void *context, const struct function_names *names)
{
	struct lister *lister = context;
	uint64_t offset = object_file_offset(lister->index->object, names->items->start);
	enum convention convention = convention_of(lister, names->items);
	bool has_entry = is_entry(lister, names);

	if (has_entry || names->is_stub || names->is_resolver)
		code_map_add(&lister->index->code, names, convention != CONVENTION_C);
	for (size_t i = 0; names->is_resolver && i < names->count; i++)
		if (!names_find(&lister->ifuncs, names->items[i].symbol))
			names_add(&lister->ifuncs, names->items[i].symbol, lister);
	if (offset && offset != lister->loader.offset && has_entry)
		add_function(lister, names, convention);
	return lister->index->functions.count < MAX_FUNCTION_PROBES &&
	       lister->name_bytes < MAX_NAMES_BYTES;
}

/* glibc keeps an old memcpy beside the IFUNC. A probe on it would match, and hardly ever fire. */
static void drop_namesakes(struct spec_array *array, const struct names *ifuncs)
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
	const struct probe_spec *items = context;

	if (items[a].offset != items[b].offset)
		return items[a].offset < items[b].offset ? -1 : 1;
	return (int)items[a].kind - (int)items[b].kind ?: (a > b) - (a < b);
}

/* They came in order of address, which a linker script can make another than the file's. */
static void sort_by_offset(struct spec_array *array)
{
	size_t *order = xcalloc(array->count, sizeof(*order));
	struct probe_spec *sorted = xcalloc(array->count, sizeof(*sorted));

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

static void read_functions(struct probe_index *index)
{
	Elf *elf = object_elf(index->object);
	struct lister lister = {
		.index = index,
		.linkage = probe_index_linkage(index),
		.arguments =
			arena_alloc(&index->arena, CONVENTION_COUNT * sizeof(*lister.arguments)),
	};

	for (int i = 0; i < CONVENTION_COUNT; i++)
		call_arguments_init(&lister.arguments[i], &lister.linkage->header, i);
	lister.imports_enter = !linkage_search(lister.linkage, ENTER_HOOK);
	lister.imports_exit = !linkage_search(lister.linkage, EXIT_HOOK);
	code_map_init(&index->code, probe_index_linkage(index));
	go_table_init(&lister.go, elf);
	probe_index_loader_hook(index, &lister.loader);
	names_init(&lister.ifuncs);
	elf_symbols_list(index->object, binary_debug_file(index->binary), visit, &lister);
	drop_namesakes(&index->functions, &lister.ifuncs);
	names_deinit(&lister.ifuncs);
	if (index->functions.count)
		sort_by_offset(&index->functions);
}

struct spec_list pid_probes(struct probe_index *index)
{
	if (!index->functions.is_read)
		read_functions(index);
	index->functions.is_read = true;
	return (struct spec_list){ index->functions.items, index->functions.count };
}

struct code_map *pid_code_map(struct probe_index *index)
{
	pid_probes(index);
	return &index->code;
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

const char *pid_why_no_function(struct probe_index *index, const char *function)
{
	const struct linkage *linkage = probe_index_linkage(index);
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
