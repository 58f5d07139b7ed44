// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "providers/code/linkage.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

#define MAX_RELOCATIONS_BYTES (128 * MIB)
#define MAX_NAMES (1U << 23)

/* A definition, or an entry in the GOT. */
struct linked_name {
	const char *name;
	uint64_t value;
	bool is_slot, is_thread_local;
	bool is_replaceable; /* by another file's definition, at run time */
	bool is_ambiguous;
};

/* Old linkers set no flag. libc has an interpreter too, but also a soname. */
static bool is_program(Elf *elf, const GElf_Ehdr *header)
{
	GElf_Phdr segment;
	int index = 0;

	return header->e_type == ET_EXEC || dynamic_value(elf, DT_FLAGS_1) & DF_1_PIE ||
	       (segment_next(elf, PT_INTERP, &index, &segment) && !dynamic_value(elf, DT_SONAME));
}

void linkage_init(struct linkage *linkage, struct binary *binary)
{
	const struct object *object = binary_code(binary);
	Elf *elf = object_elf(object), *debug = object_elf(binary_debug_file(binary));

	*linkage = (struct linkage){ .binary = binary,
				     .object = object,
				     .dynamic = symbol_table_dynamic(elf) };
	gelf_getehdr(elf, &linkage->header);
	linkage->is_program = is_program(elf, &linkage->header);
	if (debug)
		linkage->full = symbol_table_full(debug);
	if (!linkage->full.symbols)
		linkage->full = symbol_table_full(elf);
}

void linkage_deinit(struct linkage *linkage)
{
	free(linkage->names);
}

static bool is_definition(const GElf_Sym *symbol)
{
	return symbol->st_shndx != SHN_UNDEF && symbol->st_shndx != SHN_ABS &&
	       GELF_ST_TYPE(symbol->st_info) != STT_GNU_IFUNC;
}

static uint64_t search_table(const struct symbol_table *table, const char *wanted)
{
	const char *name;
	GElf_Sym symbol;

	for (size_t i = 0; (name = symbol_table_get(table, i, &symbol)); i++)
		if (is_definition(&symbol) && !strcmp(name, wanted))
			return symbol.st_value;
	return 0;
}

uint64_t linkage_search(const struct linkage *linkage, const char *name)
{
	return search_table(&linkage->dynamic, name) ?: search_table(&linkage->full, name);
}

static void add(struct linkage *linkage, struct linked_name name)
{
	if (!*name.name || strnlen(name.name, MAX_LINKED_NAME) == MAX_LINKED_NAME ||
	    linkage->name_count == MAX_NAMES)
		return;
	linkage->names = xgrow(linkage->names, &linkage->name_capacity, linkage->name_count + 1,
			       sizeof(name));
	linkage->names[linkage->name_count++] = name;
}

static void add_definitions(struct linkage *linkage, const struct symbol_table *table)
{
	struct linked_name found = {};
	GElf_Sym symbol;

	for (size_t i = 0; (found.name = symbol_table_get(table, i, &symbol)); i++) {
		found.value = symbol.st_value;
		found.is_thread_local = GELF_ST_TYPE(symbol.st_info) == STT_TLS;
		found.is_replaceable = !linkage->is_program &&
				       GELF_ST_BIND(symbol.st_info) != STB_LOCAL &&
				       GELF_ST_VISIBILITY(symbol.st_other) == STV_DEFAULT;
		if (is_definition(&symbol))
			add(linkage, found);
	}
}

static void add_slots(struct linkage *linkage)
{
	Elf_Scn *section = section_by_name(object_elf(linkage->object), ".rela.dyn");
	Elf_Data *data = section_read(section, MAX_RELOCATIONS_BYTES);
	uint32_t type =
		linkage->header.e_machine == EM_AARCH64 ? R_AARCH64_GLOB_DAT : R_X86_64_GLOB_DAT;
	struct linked_name slot = { .is_slot = true };
	GElf_Rela relocation;
	GElf_Sym symbol;

	for (int i = 0; data && gelf_getrela(data, i, &relocation); i++) {
		slot.name =
			symbol_table_get(&linkage->dynamic, GELF_R_SYM(relocation.r_info), &symbol);
		slot.value = relocation.r_offset;
		if (slot.name && GELF_R_TYPE(relocation.r_info) == type && !relocation.r_addend)
			add(linkage, slot);
	}
}

static int compare(const void *left, const void *right)
{
	const struct linked_name *a = left, *b = right;

	return a->is_slot - b->is_slot ?: strcmp(a->name, b->name);
}

static void merge_repeats(struct linkage *linkage)
{
	struct linked_name *names = linkage->names, *last = names;

	for (const struct linked_name *next = names + 1; next < names + linkage->name_count;
	     next++) {
		if (compare(last, next))
			*++last = *next;
		else if (last->value != next->value)
			last->is_ambiguous = true;
	}
	linkage->name_count = last - names + 1;
}

static void read_names(struct linkage *linkage)
{
	linkage->has_names = true;
	add_definitions(linkage, &linkage->full);
	add_definitions(linkage, &linkage->dynamic);
	add_slots(linkage);
	/* One that was dropped might have made another ambiguous. */
	if (linkage->name_count == MAX_NAMES)
		linkage->name_count = 0;
	if (!linkage->name_count)
		return;
	qsort(linkage->names, linkage->name_count, sizeof(*linkage->names), compare);
	merge_repeats(linkage);
}

static const struct linked_name *find(struct linkage *linkage, const char *name, bool is_slot)
{
	struct linked_name key = { .name = name, .is_slot = is_slot };

	if (!linkage->has_names)
		read_names(linkage);
	if (!linkage->name_count)
		return NULL;
	return bsearch(&key, linkage->names, linkage->name_count, sizeof(key), compare);
}

/* A program's block ends at the thread pointer, give or take its alignment. */
static const char *count_from_thread(const struct linkage *linkage, uint64_t *value)
{
	GElf_Phdr block;
	int index = 0;

	if (!linkage->is_program ||
	    !segment_next(object_elf(linkage->object), PT_TLS, &index, &block))
		return "has no fixed place in a thread";
	*value -= block.p_memsz + (-(block.p_vaddr + block.p_memsz) & ((block.p_align ?: 1) - 1));
	return NULL;
}

const char *linkage_resolve(struct linkage *linkage, const char *name, enum reference reference,
			    uint64_t *value)
{
	const struct linked_name *found = find(linkage, name, reference == REFERENCE_SLOT);
	bool wants_thread_local =
		reference == REFERENCE_FROM_THREAD || reference == REFERENCE_FROM_BLOCK;

	if (!found && reference == REFERENCE_SLOT)
		return "has no entry in the GOT";
	if (!found)
		return strncmp(name, ".L", 2) ? "is not in the symbol table" :
						"is a label that the assembler dropped";
	if (found->is_ambiguous)
		return "is the name of several symbols";
	/* Code reaches such a symbol only through the GOT, so a stripped one may be meant. */
	if (found->is_replaceable)
		return "may be defined by another file";
	if (found->is_thread_local != wants_thread_local)
		return "is another kind of symbol";
	*value = found->value;
	/* In a program, the linker has rewritten the code to count from the thread pointer. */
	if (reference == REFERENCE_FROM_THREAD || (wants_thread_local && linkage->is_program))
		return count_from_thread(linkage, value);
	return NULL;
}
