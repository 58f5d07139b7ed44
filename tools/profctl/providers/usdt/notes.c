// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "providers/usdt/notes.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "binary/symbols.h"
#include "providers/usdt/operand.h"

#define NOTE_OWNER "stapsdt"
#define NOTE_TYPE 3
#define MAX_NOTES_BYTES (16 * MIB)
#define MAX_STATIC_PROBES (1U << 17)
#define MAX_CODE_SECTIONS 256

struct note {
	uint64_t site, base, semaphore;
	const char *provider, *name, *operands;
};

struct reader {
	struct probe_index *index;
	Elf *elf;
	const GElf_Ehdr *header;
	uint64_t base; /* where .stapsdt.base is now, or 0 */
	GElf_Shdr code[MAX_CODE_SECTIONS];
	size_t code_count;
};

struct bytes {
	const char *at, *end;
};

static bool take_address(const struct reader *reader, struct bytes *bytes, uint64_t *address)
{
	int size = reader->header->e_ident[EI_CLASS] == ELFCLASS64 ? 8 : 4;
	bool is_big_endian = reader->header->e_ident[EI_DATA] == ELFDATA2MSB;

	if (bytes->end - bytes->at < size)
		return false;
	*address = 0;
	for (int i = 0; i < size; i++)
		*address = *address << 8 | (uint8_t)bytes->at[is_big_endian ? i : size - 1 - i];
	bytes->at += size;
	return true;
}

static bool take_text(struct bytes *bytes, const char **text)
{
	const char *nul = memchr(bytes->at, 0, bytes->end - bytes->at);

	if (!nul)
		return false;
	*text = bytes->at;
	bytes->at = nul + 1;
	return true;
}

static bool parse_note(const struct reader *reader, struct bytes bytes, struct note *note)
{
	return take_address(reader, &bytes, &note->site) &&
	       take_address(reader, &bytes, &note->base) &&
	       take_address(reader, &bytes, &note->semaphore) &&
	       take_text(&bytes, &note->provider) && take_text(&bytes, &note->name) &&
	       take_text(&bytes, &note->operands) && *note->provider && *note->name;
}

/* Tools that move a linked file leave its notes alone. */
static void follow_base(const struct reader *reader, struct note *note)
{
	uint64_t moved = reader->base && note->base ? reader->base - note->base : 0;

	note->site += note->site ? moved : 0;
	note->semaphore += note->semaphore ? moved : 0;
}

static void find_code_sections(struct reader *reader)
{
	for (Elf_Scn *section = NULL; (section = elf_nextscn(reader->elf, section));)
		if (section_header(section).sh_flags & SHF_EXECINSTR &&
		    reader->code_count < MAX_CODE_SECTIONS)
			reader->code[reader->code_count++] = section_header(section);
}

/* An executable segment can hold headers and constants too. */
static bool is_in_code(const struct reader *reader, uint64_t address)
{
	for (size_t i = 0; i < reader->code_count; i++)
		if (address - reader->code[i].sh_addr < reader->code[i].sh_size)
			return true;
	return false;
}

static bool has_bytes(const struct reader *reader, uint64_t offset, const char *expected)
{
	char found[4];

	return object_read(reader->index->object, offset, found, strlen(expected)) &&
	       !memcmp(found, expected, strlen(expected));
}

/* A discarded site's address is 0 or its place in its section, which can lie in other code. */
static bool is_nop(const struct reader *reader, uint64_t offset)
{
	switch (reader->header->e_machine) {
	case EM_X86_64:
	case EM_386:
		return has_bytes(reader, offset, "\x90") || has_bytes(reader, offset, "\x0f\x1f");
	case EM_AARCH64:
		return has_bytes(reader, offset, "\x1f\x20\x03\xd5");
	default:
		return true;
	}
}

static bool maps_page_of(const GElf_Phdr *segment, uint64_t offset)
{
	uint64_t page = getpagesize();

	return segment->p_filesz && segment->p_offset / page <= offset / page &&
	       offset / page <= (segment->p_offset + segment->p_filesz - 1) / page;
}

static bool is_mapped_twice(const struct reader *reader, uint64_t offset)
{
	GElf_Phdr segment;
	int count = 0;

	for (int i = 0; segment_next(reader->elf, PT_LOAD, &i, &segment);)
		count += maps_page_of(&segment, offset);
	return count > 1;
}

/*
 * While a file is loaded, the kernel counts once, in the first writable mapping of the semaphore.
 * Later it counts down for each copy of the breakpoint. lld and mold let segments share pages, and
 * a library's code that is not at its own offset is also in the loader's first, whole mapping.
 */
static bool is_miscounted_at_load(const struct reader *reader, const struct probe_spec *spec)
{
	return is_mapped_twice(reader, spec->semaphore) || is_mapped_twice(reader, spec->offset) ||
	       (reader->header->e_type == ET_DYN && spec->address != spec->offset);
}

/* The kernel can count only in an aligned word that is mapped, writable, from the file. */
static void find_semaphore(const struct reader *reader, const struct note *note,
			   struct probe_spec *spec)
{
	GElf_Phdr segment;

	for (int i = 0; note->semaphore && segment_next(reader->elf, PT_LOAD, &i, &segment);) {
		uint64_t into = note->semaphore - segment.p_vaddr, offset = segment.p_offset + into;

		if (!(segment.p_flags & PF_W) || into >= segment.p_filesz ||
		    offset % sizeof(uint16_t))
			continue;
		spec->semaphore = offset;
		if (is_miscounted_at_load(reader, spec))
			spec->semaphore_distance = note->semaphore - note->site;
		return;
	}
}

static void keep_arguments(struct probe_index *index, const struct note *note,
			   struct probe_spec *spec)
{
	struct operand_site site = { probe_index_linkage(index), &index->arena, note->site };
	struct argument_spec arguments[DTP_MAX_FETCHES];
	size_t count = operands_parse(&site, note->operands, arguments);
	size_t size = count * sizeof(*arguments);

	spec->argument_count = count;
	if (count)
		spec->arguments = memcpy(arena_alloc(&index->arena, size), arguments, size);
}

static void add_note(struct reader *reader, const struct note *note)
{
	struct probe_index *index = reader->index;
	struct function_symbol function = { .name = "", .symbol = "" };
	struct probe_spec spec = { .kind = PROBE_STATIC,
				   .offset = object_file_offset(index->object, note->site) };

	if (!note->site || !spec.offset || !is_in_code(reader, note->site) ||
	    !is_nop(reader, spec.offset))
		return;
	binary_find_function(index->binary, note->site, &function);
	spec.provider = note->provider;
	spec.name = pattern_dash(arena_text(&index->arena, note->name, strlen(note->name)));
	spec.function = function.name;
	spec.symbol = function.symbol;
	spec.address = note->site;
	find_semaphore(reader, note, &spec);
	keep_arguments(index, note, &spec);
	spec_array_add(&index->statics, spec);
}

static void add_notes(struct reader *reader, Elf_Data *data)
{
	const char *start = data->d_buf;
	size_t at = 0, owner, body;
	struct note note;
	GElf_Nhdr header;

	while (reader->index->statics.count < MAX_STATIC_PROBES &&
	       (at = gelf_getnote(data, at, &header, &owner, &body))) {
		struct bytes bytes = { start + body, start + body + header.n_descsz };

		if (header.n_type != NOTE_TYPE || header.n_namesz != sizeof(NOTE_OWNER) ||
		    memcmp(start + owner, NOTE_OWNER, sizeof(NOTE_OWNER)) != 0 ||
		    !parse_note(reader, bytes, &note))
			continue;
		follow_base(reader, &note);
		add_note(reader, &note);
	}
}

static int compare(const void *left, const void *right)
{
	const struct probe_spec *a = left, *b = right;

	if (a->offset != b->offset)
		return a->offset < b->offset ? -1 : 1;
	return strcmp(a->provider, b->provider) ?: strcmp(a->name, b->name);
}

/* A linker that folds identical functions keeps the notes of all. */
static void sort_without_repeats(struct spec_array *array)
{
	size_t kept = 1;

	qsort(array->items, array->count, sizeof(*array->items), compare);
	for (size_t i = 1; i < array->count; i++)
		if (compare(&array->items[kept - 1], &array->items[i]))
			array->items[kept++] = array->items[i];
	array->count = kept;
}

/* The kernel has one semaphore for each breakpoint. */
static void share_semaphores(struct spec_array *array)
{
	struct probe_spec *items = array->items;

	for (size_t first = 0, end = 0; first < array->count; first = end) {
		const struct probe_spec *owner = &items[first];

		for (; end < array->count && items[end].offset == items[first].offset; end++)
			owner = owner->semaphore ? owner : &items[end];
		for (size_t i = first; i < end; i++) {
			items[i].semaphore = owner->semaphore;
			items[i].semaphore_distance = owner->semaphore_distance;
		}
	}
}

static void read_notes(struct probe_index *index)
{
	struct reader reader = { .index = index, .elf = object_elf(index->object) };
	Elf_Data *data =
		section_read(section_by_name(reader.elf, ".note.stapsdt"), MAX_NOTES_BYTES);

	if (!data)
		return;
	reader.header = &probe_index_linkage(index)->header;
	reader.base = section_header(section_by_name(reader.elf, ".stapsdt.base")).sh_addr;
	find_code_sections(&reader);
	add_notes(&reader, data);
	if (!index->statics.count)
		return;
	sort_without_repeats(&index->statics);
	share_semaphores(&index->statics);
}

struct spec_list usdt_probes(struct probe_index *index)
{
	if (!index->statics.is_read)
		read_notes(index);
	index->statics.is_read = true;
	return (struct spec_list){ index->statics.items, index->statics.count };
}

void usdt_enable(const struct probe_match *match)
{
	if (match->subscribers->items[0] == match->subscription)
		site_plan_add(match->plan, RANK_STATIC, site_of_match(match));
}

static int compare_offset(const void *offset, const void *spec)
{
	uint64_t a = *(const uint64_t *)offset, b = ((const struct probe_spec *)spec)->offset;

	return (a > b) - (a < b);
}

/* A static probe can be any instruction, and the kernel has one semaphore for each breakpoint. */
struct probe_spec usdt_spec_at(struct probe_index *index, uint64_t address)
{
	struct probe_spec spec = { .address = address,
				   .offset = object_file_offset(index->object, address) };
	struct spec_list statics = usdt_probes(index);
	const struct probe_spec *same = NULL;

	if (statics.count)
		same = bsearch(&spec.offset, statics.items, statics.count, sizeof(*same),
			       compare_offset);
	if (same) {
		spec.semaphore = same->semaphore;
		spec.semaphore_distance = same->semaphore_distance;
	}
	return spec;
}
