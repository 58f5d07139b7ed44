// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "binary/cfi/x86_64/bare_code.h"

#include <stdlib.h>
#include <sys/param.h>

#include "base/memory.h"

#define SMALL_TEXT (256U << 10)
#define MAX_ALIGNMENT 64
#define MAX_SPANS 4096
#define MAX_BYTES (32 * MIB)

static void keep(struct bare_code *code, Elf *elf, const GElf_Shdr *text, uint64_t start,
		 uint64_t end)
{
	Elf_Data *data;

	if (code->count == MAX_SPANS || end - start > MAX_BYTES - code->bytes)
		return;
	data = elf_getdata_rawchunk(elf, text->sh_offset + (start - text->sh_addr), end - start,
				    ELF_T_BYTE);
	if (!data)
		return;
	code->spans = xgrow(code->spans, &code->capacity, code->count + 1, sizeof(*code->spans));
	code->spans[code->count++] = (struct span){ start, data->d_size, data->d_buf };
	code->bytes += data->d_size;
}

/* A tiny function can hide there, but to look would be to read the whole of a large file. */
static bool may_be_padding(uint64_t start, uint64_t end)
{
	return end - start < MIN(end & -end, MAX_ALIGNMENT);
}

static void keep_gaps(struct bare_code *code, Elf *elf, const GElf_Shdr *text,
		      struct cfi_section *cfi)
{
	size_t count = text->sh_size > SMALL_TEXT ? fde_count(cfi) : 0;
	uint64_t at = text->sh_addr, end = text->sh_addr + text->sh_size;

	for (size_t i = 0; i < count && at < end; i++) {
		struct fde fde;
		uint64_t start;

		if (!fde_at(cfi, i, &fde))
			continue;
		start = MIN(fde.start, end);
		if (start > at && !may_be_padding(at, start))
			keep(code, elf, text, at, start);
		at = MAX(at, start + fde.size);
	}
	if (at < end)
		keep(code, elf, text, at, end);
}

void bare_code_init(struct bare_code *code, Elf *elf, struct cfi_section *cfi)
{
	/* BOLT adds the last two, in this order of address. */
	static const char *const sections[] = { ".text", ".text.warm", ".text.cold" };

	*code = (struct bare_code){ .is_i386 = gelf_getclass(elf) == ELFCLASS32 };
	table_init(&code->returns, 1);
	for (size_t i = 0; i < ARRAY_SIZE(sections); i++) {
		const GElf_Shdr text = section_header(section_by_name(elf, sections[i]));

		keep_gaps(code, elf, &text, cfi);
	}
}

void bare_code_deinit(struct bare_code *code)
{
	free(code->spans);
	if (code->returns.buckets)
		table_deinit(&code->returns);
}

static int compare_to_span(const void *key, const void *item)
{
	uint64_t address = *(const uint64_t *)key;
	const struct span *span = item;

	return address < span->address ? -1 : address - span->address >= span->size;
}

const struct span *bare_code_find(const struct bare_code *code, uint64_t address)
{
	if (!code->count)
		return NULL;
	return bsearch(&address, code->spans, code->count, sizeof(*code->spans), compare_to_span);
}
