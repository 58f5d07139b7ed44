// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "binary/sections.h"

#include <string.h>
#include <endian.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/memory.h"

GElf_Shdr section_header(Elf_Scn *section)
{
	GElf_Shdr header;

	return section && gelf_getshdr(section, &header) ? header : (GElf_Shdr){};
}

/* Not elf_strptr(), which searches the table for its last NUL at every call. */
static bool is_named(const Elf_Data *names, size_t at, const char *name)
{
	size_t size = strlen(name) + 1;

	return at < names->d_size && size <= names->d_size - at &&
	       !memcmp((const char *)names->d_buf + at, name, size);
}

static Elf_Scn *find_by_name(Elf *elf, const char *name, bool needs_bytes)
{
	Elf_Data *names;
	size_t index;

	/* libdw sees no names in another kind of section, and we must agree on what is there. */
	if (elf_getshdrstrndx(elf, &index) || !index ||
	    section_header(elf_getscn(elf, index)).sh_type != SHT_STRTAB)
		return NULL;
	names = section_read(elf_getscn(elf, index), MAX_SECTION_NAMES_BYTES);
	for (Elf_Scn *section = NULL; names && (section = elf_nextscn(elf, section));) {
		GElf_Shdr header = section_header(section);

		if ((header.sh_type != SHT_NOBITS || !needs_bytes) &&
		    is_named(names, header.sh_name, name))
			return section;
	}
	return NULL;
}

Elf_Scn *section_by_name(Elf *elf, const char *name)
{
	return find_by_name(elf, name, true);
}

Elf_Scn *section_header_by_name(Elf *elf, const char *name)
{
	return find_by_name(elf, name, false);
}

Elf_Scn *section_by_type(Elf *elf, GElf_Word type)
{
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
		if (section_header(section).sh_type == type)
			return section;
	return NULL;
}

Elf_Data *section_read(Elf_Scn *section, uint64_t max_bytes)
{
	GElf_Shdr header = section_header(section);
	Elf_Data *data;

	if (!header.sh_size || header.sh_size > max_bytes || header.sh_flags & SHF_COMPRESSED)
		return NULL;
	data = elf_getdata(section, NULL);
	return data && data->d_buf && data->d_size ? data : NULL;
}

bool segment_next(Elf *elf, GElf_Word type, int *index, GElf_Phdr *segment)
{
	while (gelf_getphdr(elf, (*index)++, segment))
		if (segment->p_type == type)
			return true;
	return false;
}

struct span span_of_section(Elf *elf, const char *name)
{
	Elf_Scn *section = section_by_name(elf, name);
	Elf_Data *data = section_read(section, MAX_TABLE_BYTES);

	if (!data)
		return (struct span){ 0 };
	return (struct span){ section_header(section).sh_addr, data->d_size, data->d_buf };
}

#define MAX_SYMBOLS_BYTES (128 * MIB)
#define MAX_STRINGS_BYTES (512 * MIB)
#define MAX_DYNAMIC_BYTES (MIB / 16)
#define MAX_HASH_BYTES (16 * MIB)

static struct symbol_table checked(Elf_Data *symbols, Elf_Data *strings)
{
	if (!symbols || !strings || ((const char *)strings->d_buf)[strings->d_size - 1])
		return (struct symbol_table){};
	return (struct symbol_table){ symbols, strings };
}

static struct symbol_table from_section(Elf *elf, GElf_Word type)
{
	Elf_Scn *section = section_by_type(elf, type);
	Elf_Scn *strings = elf_getscn(elf, section_header(section).sh_link);
	Elf_Data *symbols = section_read(section, MAX_SYMBOLS_BYTES);

	return checked(symbols, symbols ? section_read(strings, MAX_STRINGS_BYTES) : NULL);
}

struct symbol_table symbol_table_full(Elf *elf)
{
	return from_section(elf, SHT_SYMTAB);
}

static Elf_Data *read_chunk(Elf *elf, uint64_t offset, uint64_t size, Elf_Type type)
{
	return size && offset <= INT64_MAX ? elf_getdata_rawchunk(elf, offset, size, type) : NULL;
}

uint64_t dynamic_value(Elf *elf, int64_t tag)
{
	GElf_Phdr segment;
	Elf_Data *data;
	GElf_Dyn entry;
	int index = 0;

	if (!segment_next(elf, PT_DYNAMIC, &index, &segment) ||
	    segment.p_filesz > MAX_DYNAMIC_BYTES)
		return 0;
	data = read_chunk(elf, segment.p_offset, segment.p_filesz, ELF_T_DYN);
	for (int i = 0; gelf_getdyn(data, i, &entry) && entry.d_tag != DT_NULL; i++)
		if (entry.d_tag == tag)
			return entry.d_un.d_val;
	return 0;
}

/* Reads size bytes, or fewer where the address's segment ends. */
static Elf_Data *read_loaded(Elf *elf, uint64_t address, uint64_t size, Elf_Type type)
{
	GElf_Phdr segment;

	for (int i = 0; address && segment_next(elf, PT_LOAD, &i, &segment);) {
		uint64_t into = address - segment.p_vaddr, left = segment.p_filesz - into;

		if (into < segment.p_filesz)
			return read_chunk(elf, segment.p_offset + into, MIN(size, left), type);
	}
	return NULL;
}

struct span span_at_address(Elf *elf, uint64_t address, uint64_t size)
{
	Elf_Data *data = read_loaded(elf, address, MIN(size, MAX_TABLE_BYTES), ELF_T_BYTE);

	return data ? (struct span){ address, data->d_size, data->d_buf } : (struct span){};
}

static Elf_Data *read_tagged(Elf *elf, int64_t tag, uint64_t size, Elf_Type type)
{
	return read_loaded(elf, dynamic_value(elf, tag), size, type);
}

/* The last symbol ends the chain that starts last. A set low bit ends a chain. */
static uint64_t count_by_gnu_hash(const uint32_t *words, uint64_t length, uint64_t bloom_width)
{
	uint64_t first = words[1], buckets = 4 + words[2] * bloom_width;
	uint64_t chains = buckets + words[0], last = 0;

	for (uint64_t i = buckets; i < chains && i < length; i++)
		last = words[i] > last ? words[i] : last;
	for (; last >= first && chains + last - first < length; last++)
		if (words[chains + last - first] & 1)
			return last + 1;
	return 0;
}

/* No tag gives the number of symbols, so it has to come from a hash table. */
static uint64_t count_dynamic_symbols(Elf *elf)
{
	Elf_Data *hash = read_tagged(elf, DT_HASH, 2 * sizeof(uint32_t), ELF_T_WORD);

	if (hash && hash->d_size == 2 * sizeof(uint32_t))
		return ((const uint32_t *)hash->d_buf)[1];
	hash = read_tagged(elf, DT_GNU_HASH, MAX_HASH_BYTES, ELF_T_WORD);
	if (!hash || hash->d_size < 4 * sizeof(uint32_t))
		return 0;
	return count_by_gnu_hash(hash->d_buf, hash->d_size / sizeof(uint32_t),
				 gelf_getclass(elf) == ELFCLASS64 ? 2 : 1);
}

static struct symbol_table from_segment(Elf *elf)
{
	uint64_t symbols = count_dynamic_symbols(elf) * gelf_fsize(elf, ELF_T_SYM, 1, EV_CURRENT);
	uint64_t strings = dynamic_value(elf, DT_STRSZ);

	if (symbols > MAX_SYMBOLS_BYTES || strings > MAX_STRINGS_BYTES)
		return (struct symbol_table){};
	return checked(read_tagged(elf, DT_SYMTAB, symbols, ELF_T_SYM),
		       read_tagged(elf, DT_STRTAB, strings, ELF_T_BYTE));
}

struct symbol_table symbol_table_dynamic(Elf *elf)
{
	struct symbol_table table = from_section(elf, SHT_DYNSYM);

	return table.symbols ? table : from_segment(elf);
}

const char *symbol_table_get(const struct symbol_table *table, size_t index, GElf_Sym *symbol)
{
	if (index > INT_MAX || !table->symbols || !gelf_getsym(table->symbols, index, symbol))
		return NULL;
	if (symbol->st_name >= table->strings->d_size)
		return "";
	return (const char *)table->strings->d_buf + symbol->st_name;
}

#define MAX_NAMES 16
#define GNU_MAGIC "ZLIB"

struct hidden {
	Elf_Scn *section;
	GElf_Shdr header;
};

struct choice {
	Elf_Scn *sections[MAX_NAMES];
	size_t count;
	uint64_t room;
	bool is_too_large;
};

/* Either way of compressing states the size first, and libelf unpacks no more than that. */
static uint64_t unpacked_size(Elf_Scn *section, bool has_gnu_name)
{
	GElf_Shdr header = section_header(section);
	size_t magic = strlen(GNU_MAGIC);
	GElf_Chdr packed;
	Elf_Data *data;
	uint64_t size;

	if (header.sh_flags & SHF_COMPRESSED)
		return gelf_getchdr(section, &packed) ? packed.ch_size : 0;
	data = has_gnu_name ? section_read(section, UINT64_MAX) : NULL;
	if (!data || data->d_size < magic + sizeof(size) ||
	    memcmp(data->d_buf, GNU_MAGIC, magic) != 0)
		return 0;
	memcpy(&size, (const char *)data->d_buf + magic, sizeof(size));
	return be64toh(size);
}

static Elf_Scn *find(Elf *elf, const char *prefix, const char *name)
{
	char *whole = xasprintf("%s%s", prefix, name);
	Elf_Scn *section = section_by_name(elf, whole);

	free(whole);
	return section;
}

struct span span_of_dwarf_section(Elf *elf, const char *name)
{
	Elf_Scn *plain = find(elf, ".debug_", name);
	Elf_Scn *section = plain ?: find(elf, ".zdebug_", name);
	uint64_t size = section_header(section).sh_size, unpacked;
	Elf_Data *data;

	if (!size || size > MAX_TABLE_BYTES)
		return (struct span){};
	unpacked = unpacked_size(section, !plain);
	if (unpacked > MAX_TABLE_BYTES ||
	    (unpacked && (plain ? elf_compress : elf_compress_gnu)(section, 0, 0) < 0))
		return (struct span){};
	data = section_read(section, MAX_TABLE_BYTES);
	return data ? (struct span){ 0, data->d_size, data->d_buf } : (struct span){};
}

static void choose(struct choice *choice, Elf *elf, const char *name)
{
	Elf_Scn *plain = find(elf, ".debug_", name);
	Elf_Scn *section = plain ?: find(elf, ".zdebug_", name);
	uint64_t size = section_header(section).sh_size;

	if (!size)
		return;
	if (size <= choice->room) {
		uint64_t unpacked = unpacked_size(section, !plain);

		size = MAX(size, unpacked);
	}
	choice->is_too_large |= size > choice->room;
	choice->room -= MIN(size, choice->room);
	choice->sections[choice->count++] = section;
}

static bool is_chosen(const struct choice *choice, const Elf_Scn *section)
{
	for (size_t i = 0; i < choice->count; i++)
		if (choice->sections[i] == section)
			return true;
	return false;
}

/* libdw goes by name, whatever the type, but passes over what claims to have no contents. */
static size_t hide_others(Elf *elf, const struct choice *choice, struct hidden **hidden)
{
	size_t count = 0, capacity = 0, names = 0;

	elf_getshdrstrndx(elf, &names);
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		GElf_Shdr header = section_header(section);

		if (is_chosen(choice, section) || elf_ndxscn(section) == names)
			continue;
		*hidden = xgrow(*hidden, &capacity, count + 1, sizeof(**hidden));
		(*hidden)[count++] = (struct hidden){ section, header };
		header.sh_type = SHT_NOBITS;
		gelf_update_shdr(section, &header);
	}
	return count;
}

/* The section of names cannot be hidden, so it must not pass for one of libdw's. */
static bool has_plain_names(Elf *elf)
{
	const char *name;
	size_t index;

	if (elf_getshdrstrndx(elf, &index))
		return false;
	name = elf_strptr(elf, index, section_header(elf_getscn(elf, index)).sh_name);
	return name && !strstr(name, "debug");
}

Dwarf *dwarf_sections_open(Elf *elf, const char *const *names, uint64_t max_bytes)
{
	struct choice choice = { .room = max_bytes };
	struct hidden *hidden = NULL;
	Dwarf *dwarf;
	size_t count;

	for (; *names && choice.count < MAX_NAMES; names++)
		choose(&choice, elf, *names);
	if (!choice.count || choice.is_too_large || !has_plain_names(elf))
		return NULL;
	count = hide_others(elf, &choice, &hidden);
	dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
	for (size_t i = 0; i < count; i++)
		gelf_update_shdr(hidden[i].section, &hidden[i].header);
	free(hidden);
	return dwarf;
}
