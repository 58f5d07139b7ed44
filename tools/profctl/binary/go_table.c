// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "binary/go_table.h"

#include <string.h>
#include <sys/param.h>

#define MAX_NAME_BYTES 4096
#define MAGIC_1_18 0xfffffff0
#define MAGIC_1_20 0xfffffff1

/*
 * Offsets in runtime.moduledata, the header, an entry of the sorted index and a function's record.
 */
enum {
	MODULE_FIRST_FUNCTION = 160,
	MODULE_TEXT = 176
};
enum {
	HEADER_POINTER_BYTES = 7,
	HEADER_COUNT = 8,
	HEADER_TEXT = 24,
	HEADER_NAMES = 32,
	HEADER_DELTAS = 56,
	HEADER_INDEX = 64
};
enum {
	INDEX_RECORD = 4,
	INDEX_SIZE = 8
};
enum {
	RECORD_NAME = 4,
	RECORD_SP_DELTAS = 16,
	RECORD_FLAGS_1_18 = 37,
	RECORD_FLAGS_1_20 = 41
};

/* Whatever lies outside the section reads as 0. */
static uint64_t number_at(const struct go_table *go, uint64_t at, size_t size)
{
	uint64_t number = 0;

	if (at < go->section.size && size <= go->section.size - at)
		memcpy(&number, go->section.bytes + at, size);
	return number;
}

static uint32_t take_varint(const struct go_table *go, uint64_t *at)
{
	uint32_t number = 0, byte = 0x80;

	for (int shift = 0; shift < 32 && byte & 0x80; shift += 7) {
		byte = number_at(go, (*at)++, 1);
		number |= (byte & 0x7f) << shift;
	}
	return number;
}

static uint64_t function_start(const struct go_table *go, uint64_t index)
{
	return number_at(go, go->functions + index * INDEX_SIZE, 4);
}

/* lld leaves a pointer to its relocation, where other linkers also store it in place. */
static uint64_t pointer_in(Elf *elf, const struct span *section, size_t at)
{
	uint64_t pointer = 0;
	GElf_Rela relocation;
	Elf_Data *data;

	if (section->size < at + sizeof(pointer))
		return 0;
	memcpy(&pointer, section->bytes + at, sizeof(pointer));
	data = pointer ? NULL : section_read(section_by_name(elf, ".rela.dyn"), MAX_TABLE_BYTES);
	for (int i = 0; data && gelf_getrela(data, i, &relocation); i++)
		if (relocation.r_offset == section->address + at && !GELF_R_SYM(relocation.r_info))
			return relocation.r_addend;
	return pointer;
}

/* Where Go's code starts. Since Go 1.26 only the runtime's moduledata says so. */
static uint64_t find_text(const struct go_table *go, Elf *elf)
{
	struct span module = span_of_section(elf, ".go.module");
	uint64_t text;

	if (module.size) {
		text = pointer_in(elf, &module, MODULE_TEXT);
		/* A later Go may move the fields. */
		return pointer_in(elf, &module, MODULE_FIRST_FUNCTION) ==
				       text + function_start(go, 0) ?
			       text :
			       0;
	}
	text = pointer_in(elf, &go->section, HEADER_TEXT);
	/* With no C linked in, Go's code starts the section. */
	if (!text && !section_by_name(elf, ".eh_frame"))
		return section_header(section_by_name(elf, ".text")).sh_addr;
	return text;
}

static void read_header(struct go_table *go, Elf *elf)
{
	uint32_t magic = number_at(go, 0, 4);

	if (magic != MAGIC_1_18 && magic != MAGIC_1_20)
		return;
	go->flags_field = magic == MAGIC_1_18 ? RECORD_FLAGS_1_18 : RECORD_FLAGS_1_20;
	go->function_count = number_at(go, HEADER_COUNT, 4);
	go->names = number_at(go, HEADER_NAMES, 8);
	go->deltas = number_at(go, HEADER_DELTAS, 8);
	go->functions = number_at(go, HEADER_INDEX, 8);
	go->text = find_text(go, elf);
	if (!go->text || go->function_count > go->section.size / INDEX_SIZE)
		go->function_count = 0;
}

static bool is_header(const struct go_table *go, uint64_t at)
{
	uint64_t magic = number_at(go, at, 6), names = number_at(go, at + HEADER_NAMES, 8);
	uint64_t index = number_at(go, at + HEADER_INDEX, 8);

	return (magic == MAGIC_1_18 || magic == MAGIC_1_20) &&
	       number_at(go, at + HEADER_POINTER_BYTES, 1) == sizeof(uint64_t) &&
	       names > HEADER_INDEX && names < index && index < go->section.size - at;
}

/* Before Go 1.26, a system linker that makes a PIE merges the table into other data. */
static void find_merged_table(struct go_table *go, Elf *elf)
{
	size_t at = 0;

	go->section = span_of_section(elf, ".data.rel.ro");
	while (at < go->section.size && !is_header(go, at))
		at += sizeof(uint64_t);
	if (at >= go->section.size)
		go->section = (struct span){};
	else
		go->section = (struct span){ go->section.address + at, go->section.size - at,
					     go->section.bytes + at };
}

void go_table_init(struct go_table *go, Elf *elf)
{
	*go = (struct go_table){ .section = span_of_section(elf, ".gopclntab") };
	if (!go->section.size)
		go->section = span_of_section(elf, ".data.rel.ro.gopclntab");
	go->is_go = go->section.size || section_by_name(elf, ".go.buildinfo");
	if (go->is_go && !go->section.size)
		find_merged_table(go, elf);
	read_header(go, elf);
}

static const char *name_at(const struct go_table *go, uint64_t at)
{
	if (at >= go->section.size)
		return "";
	return memchr(go->section.bytes + at, 0, MIN(go->section.size - at, MAX_NAME_BYTES)) ?
		       (const char *)go->section.bytes + at :
		       "";
}

/* The index has one more entry, for the end of the last function. */
struct go_function go_table_function(const struct go_table *go, uint64_t index)
{
	uint64_t record =
		go->functions + number_at(go, go->functions + index * INDEX_SIZE + INDEX_RECORD, 4);

	return (struct go_function){
		.start = go->text + function_start(go, index),
		.end = go->text + function_start(go, index + 1),
		.name = name_at(go, go->names + number_at(go, record + RECORD_NAME, 4)),
		.flags = number_at(go, record + go->flags_field, 1),
		.record = record,
	};
}

bool go_table_find(const struct go_table *go, uint64_t address, struct go_function *found)
{
	uint64_t low = 0, high = go->function_count, offset = address - go->text;

	if (!high || offset < function_start(go, low) || offset >= function_start(go, high))
		return false;
	while (high - low > 1) {
		uint64_t middle = low + (high - low) / 2;

		*(function_start(go, middle) <= offset ? &low : &high) = middle;
	}
	*found = go_table_function(go, low);
	return true;
}

/* The list holds pairs: a change in the frame's size, zigzag coded, and the bytes it lasts for. */
int64_t go_frame_size(const struct go_table *go, const struct go_function *function,
		      uint64_t address)
{
	uint64_t at = go->deltas + number_at(go, function->record + RECORD_SP_DELTAS, 4);
	uint64_t end = function->start;
	int64_t size = -1;

	if (at == go->deltas)
		return -1;
	for (uint32_t change; (change = take_varint(go, &at));) {
		size += change & 1 ? -(int64_t)(change / 2) - 1 : change / 2;
		end += take_varint(go, &at);
		if (address < end)
			return size;
	}
	return -1;
}
