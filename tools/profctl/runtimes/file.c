// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "runtimes/file.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

bool runtime_file_init(struct runtime_file *file, int fd, const char *name)
{
	GElf_Phdr segment;
	int index = 0;

	*file = (struct runtime_file){ .object = object_open(fcntl(fd, F_DUPFD_CLOEXEC, 0)),
				       .name = name };
	names_init(&file->by_name);
	file->elf = object_elf(file->object);
	if (!file->elf || gelf_getclass(file->elf) != ELFCLASS64)
		return false;
	file->exported = symbol_table_dynamic(file->elf);
	while (segment_next(file->elf, PT_LOAD, &index, &segment)) {
		uint64_t slack = segment.p_offset % getpagesize();

		file->code_offset = segment.p_offset - slack;
		file->code_address = segment.p_vaddr - slack;
		if (segment.p_flags & PF_X)
			return true;
	}
	return false;
}

void runtime_file_deinit(struct runtime_file *file)
{
	names_deinit(&file->by_name);
	object_release(file->object);
}

static void index_exported(struct runtime_file *file)
{
	const char *name;
	GElf_Sym symbol;

	for (size_t i = 0; (name = symbol_table_get(&file->exported, i, &symbol)); i++)
		if (symbol.st_shndx != SHN_UNDEF && !names_find(&file->by_name, name))
			names_add(&file->by_name, name, (void *)(i + 1));
}

bool runtime_file_symbol(struct runtime_file *file, const char *name, GElf_Sym *symbol)
{
	struct symbol_table all;
	const char *other;
	size_t number;

	if (!file->by_name.table.row_count)
		index_exported(file);
	number = (size_t)names_find(&file->by_name, name);
	if (number)
		return symbol_table_get(&file->exported, number - 1, symbol);
	all = symbol_table_full(file->elf);
	for (size_t i = 0; (other = symbol_table_get(&all, i, symbol)); i++)
		if (symbol->st_shndx != SHN_UNDEF && !strcmp(other, name))
			return true;
	return false;
}

uint64_t runtime_file_address(struct runtime_file *file, const char *name)
{
	GElf_Sym symbol;

	return runtime_file_symbol(file, name, &symbol) ? symbol.st_value : 0;
}

bool runtime_file_read(struct runtime_file *file, uint64_t address, void *bytes, size_t size)
{
	struct span span = span_at_address(file->elf, address, size);

	if (span.size != size)
		return false;
	memcpy(bytes, span.bytes, size);
	return true;
}

/* glibc gives its symbols versions, and musl does not. */
bool runtime_file_uses_musl(struct runtime_file *file)
{
	const Elf_Data *strings = file->exported.strings;

	return strings && !memmem(strings->d_buf, strings->d_size, "GLIBC_2.", strlen("GLIBC_2."));
}
