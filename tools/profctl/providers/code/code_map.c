// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "providers/code/code_map.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/memory.h"
#include "binary/cfi/frame_table.h"
#include "binary/cfi/rule.h"
#include "providers/code/instruction.h"

#define MAX_PIECES (1U << 22)
#define MAX_CALLS (1U << 23)

/* What stands in the table of dynamic symbols for an IFUNC. */
#define NO_ONE_ADDRESS ((void *)UINTPTR_MAX)

static void add_piece(struct code_pieces *pieces, struct code_piece piece)
{
	if (pieces->count == MAX_PIECES)
		return;
	pieces->items = xgrow(pieces->items, &pieces->capacity, pieces->count + 1, sizeof(piece));
	pieces->items[pieces->count++] = piece;
}

/* Pieces and guesses both start with their key. */
static int compare_keys(const void *left, const void *right)
{
	uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;

	return (a > b) - (a < b);
}

static void read_exports(struct code_map *map)
{
	const char *name;
	GElf_Sym symbol;

	for (size_t i = 0; (name = symbol_table_get(&map->linkage->dynamic, i, &symbol)); i++)
		if (GELF_ST_TYPE(symbol.st_info) == STT_GNU_IFUNC &&
		    !names_find(&map->dynamic, name))
			names_add(&map->dynamic, name, NO_ONE_ADDRESS);
	for (size_t i = 0; (name = symbol_table_get(&map->linkage->dynamic, i, &symbol)); i++)
		if (GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_shndx != SHN_UNDEF &&
		    symbol.st_value && !names_find(&map->dynamic, name))
			names_add(&map->dynamic, name, (void *)(uintptr_t)symbol.st_value);
}

void code_map_init(struct code_map *map, struct linkage *linkage)
{
	*map = (struct code_map){ .linkage = linkage,
				  .frames = frame_table_create(
					  object_elf(linkage->object),
					  object_elf(binary_debug_file(linkage->binary))) };
	names_init(&map->stubs);
	names_init(&map->dynamic);
	read_exports(map);
}

void code_map_deinit(struct code_map *map)
{
	frame_table_destroy(map->frames);
	names_deinit(&map->stubs);
	names_deinit(&map->dynamic);
	arena_deinit(&map->arena);
	free(map->named.items);
	free(map->calls);
}

bool symbol_is_fragment(const char *symbol)
{
	const char *ending = strrchr(symbol, '.');

	return ending && (!strcmp(ending, ".cold") || !strcmp(ending, ".eh") ||
			  strstr(symbol, ".cold.") || strstr(symbol, ".__part."));
}

/* The index of the first item whose key is over the given one. */
static size_t first_above(const void *items, size_t count, size_t size, uint64_t key)
{
	size_t low = 0;

	while (low < count) {
		size_t middle = low + (count - low) / 2;

		if (compare_keys(items + middle * size, &key) <= 0)
			low = middle + 1;
		else
			count = middle;
	}
	return low;
}

static const struct code_piece *find_in(const struct code_pieces *pieces, uint64_t address)
{
	size_t above = first_above(pieces->items, pieces->count, sizeof(*pieces->items), address);

	return above && address < pieces->items[above - 1].end ? &pieces->items[above - 1] : NULL;
}

static void end_before(struct code_piece *piece, uint64_t next)
{
	if (piece->is_unsized)
		piece->end = MIN(piece->end, next);
	piece->encloses_another = piece->end > next;
}

void code_map_add(struct code_map *map, const struct function_names *names, bool is_go)
{
	const struct function_symbol *best = names->items;
	struct cfi_function described;
	struct code_piece piece = { .start = best->start,
				    .end = best->start + names->size,
				    .is_named = true,
				    .is_unsized = names->is_unsized,
				    .is_go = is_go,
				    .is_fragment = !is_go && symbol_is_fragment(best->symbol),
				    .is_setjmp = strstr(best->symbol, "setjmp"),
				    .has_landing_pads = is_go };

	if (frame_table_function(map->frames, piece.start, &described) &&
	    described.start == piece.start) {
		piece.has_landing_pads |= described.has_landing_pads;
		piece.next_described = described.next_start;
		piece.end = piece.is_unsized ? described.end : piece.end;
	}
	if (names->is_stub) {
		piece.stub_for = arena_text(&map->arena, best->symbol, strlen(best->symbol));
		if (!names_find(&map->stubs, piece.stub_for))
			names_add(&map->stubs, piece.stub_for, (void *)(uintptr_t)piece.start);
	}
	if (map->named.count)
		end_before(&map->named.items[map->named.count - 1], piece.start);
	add_piece(&map->named, piece);
}

bool code_map_find(const struct code_map *map, uint64_t address, struct code_piece *piece)
{
	const struct code_piece *named = find_in(&map->named, address);
	struct cfi_function described;

	if (named)
		*piece = *named;
	else if (frame_table_function(map->frames, address, &described))
		*piece = (struct code_piece){ .start = described.start,
					      .end = described.end,
					      .next_described = described.next_start,
					      .has_landing_pads = described.has_landing_pads };
	else
		return false;
	return true;
}

enum frame_state code_map_frame(const struct code_map *map, uint64_t address)
{
	const struct rule *rule = frame_table_rule(map->frames, address, false);
	bool is_bare;

	if (rule->kind == RULE_NONE || rule->kind == RULE_DEAD_END)
		return FRAME_UNKNOWN;
	if (ARCH_IS_X86)
		is_bare = rule->kind == RULE_OFFSETS && !(rule->flags & RULE_FROM_FP) &&
			  rule->cfa_offset == WORD && rule->return_offset == -WORD;
	else
		is_bare = rule->kind == RULE_GENERAL && !(rule->flags & RULE_SIGNAL) &&
			  row_return_address(rule->row)->kind == LOCATION_UNCHANGED;
	return is_bare ? FRAME_NONE : FRAME_BUILT;
}

uint64_t code_map_export(const struct code_map *map, const char *symbol)
{
	void *address = names_find(&map->dynamic, symbol);

	return address == NO_ONE_ADDRESS ? 0 : (uintptr_t)address;
}

uint64_t code_map_stub(const struct code_map *map, const char *symbol)
{
	return (uintptr_t)names_find(&map->stubs, symbol);
}

/* The GOT, with the file's own addresses filled in. rustc calls its functions through those. */
static struct span read_slots(struct code_map *map)
{
	Elf *elf = object_elf(map->linkage->object);
	Elf_Data *data = section_read(section_by_name(elf, ".rela.dyn"), MAX_TABLE_BYTES);
	struct span slots = span_of_section(elf, ".got");
	GElf_Rela entry;
	uint8_t *copy;

	if (slots.size < WORD)
		return (struct span){};
	slots.bytes = copy = memcpy(arena_alloc(&map->arena, slots.size), slots.bytes, slots.size);
	for (int i = 0; data && gelf_getrela(data, i, &entry); i++)
		if (entry.r_info == R_X86_64_RELATIVE &&
		    entry.r_offset - slots.address <= slots.size - WORD)
			memcpy(copy + (entry.r_offset - slots.address), &entry.r_addend, WORD);
	return slots;
}

static void guess_calls(struct code_map *map, const GElf_Phdr *segment, struct span slots)
{
	uint8_t *bytes = xcalloc(segment->p_filesz + 1, 1);
	struct span code = { segment->p_vaddr, segment->p_filesz, bytes };

	if (!object_read(map->linkage->object, segment->p_offset, bytes, code.size))
		code.size = 0;
	for (; code.size && map->call_count < MAX_CALLS;
	     code.address++, code.size--, code.bytes++) {
		uint64_t target = instruction_guess_call(map->linkage->header.e_machine, code);

		if (!target)
			continue;
		if (slots.size && target - slots.address <= slots.size - WORD)
			target = word_at(slots.bytes + (target - slots.address)) ?: target;
		map->calls = xgrow(map->calls, &map->call_capacity, map->call_count + 1,
				   sizeof(*map->calls));
		map->calls[map->call_count++] = (struct call_guess){ target, code.address };
	}
	free(bytes);
}

static void read_calls(struct code_map *map)
{
	struct span slots = read_slots(map);
	uint64_t room = MAX_TABLE_BYTES;
	GElf_Phdr segment;

	map->has_calls = true;
	for (int i = 0; segment_next(object_elf(map->linkage->object), PT_LOAD, &i, &segment);) {
		if (!(segment.p_flags & PF_X) || segment.p_filesz > room)
			continue;
		room -= segment.p_filesz;
		guess_calls(map, &segment, slots);
	}
	if (map->call_count)
		qsort(map->calls, map->call_count, sizeof(*map->calls), compare_keys);
}

size_t code_map_calls(struct code_map *map, uint64_t target, const struct call_guess **first)
{
	size_t start;

	if (target && !map->has_calls)
		read_calls(map);
	if (!target || !map->call_count)
		return 0;
	start = first_above(map->calls, map->call_count, sizeof(*map->calls), target - 1);
	*first = map->calls + start;
	return first_above(map->calls, map->call_count, sizeof(*map->calls), target) - start;
}
