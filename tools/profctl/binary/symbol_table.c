// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "binary/symbol_table.h"

#include <limits.h>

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

/* Reads what a tag points to: size bytes, or fewer where its segment ends. */
static Elf_Data *read_tagged(Elf *elf, int64_t tag, uint64_t size, Elf_Type type)
{
	uint64_t address = dynamic_value(elf, tag);
	GElf_Phdr segment;

	for (int i = 0; address && segment_next(elf, PT_LOAD, &i, &segment);) {
		uint64_t into = address - segment.p_vaddr, left = segment.p_filesz - into;

		if (into < segment.p_filesz)
			return read_chunk(elf, segment.p_offset + into, size < left ? size : left,
					  type);
	}
	return NULL;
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
