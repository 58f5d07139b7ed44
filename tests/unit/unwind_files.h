/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The programs that unwind.mk builds, and frame tables opened as profctl opens them. */
#ifndef TESTS_UNIT_UNWIND_FILES_H
#define TESTS_UNIT_UNWIND_FILES_H

#include <fcntl.h>
#include <gelf.h>
#include <limits.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "unit.h"
#include "binary/cfi/frame_table.h"
#include "binary/sections.h"
#include "unwind/unwind.h"

struct image {
	uint8_t *bytes;
	size_t size;
};

struct opened {
	Elf *elf;
	struct frame_table *table;
	uint64_t base; /* the address that the linker gave the first byte of the file */
};

/* Lasts until the next call. */
static inline const char *stepped_path(const char *name)
{
	static char path[PATH_MAX];

	assert_non_null(realpath("/proc/self/exe", path));
	(void)sprintf(strrchr(path, '/'), "/unwind/%s", name);
	return path;
}

static inline struct image image_read(const char *path)
{
	int fd = open(path, O_RDONLY);
	struct image image;
	struct stat status;

	assert_return_code(fstat(fd, &status), 0);
	image = (struct image){ xcalloc(1, status.st_size), status.st_size };
	assert_int_equal(read(fd, image.bytes, image.size), image.size);
	close(fd);
	return image;
}

static inline int image_fd(struct image image)
{
	int fd = memfd_create("image", 0);

	assert_int_equal(write(fd, image.bytes, image.size), image.size);
	elf_version(EV_CURRENT);
	return fd;
}

static inline uint64_t base_of(Elf *elf)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD)
			return segment.p_vaddr - segment.p_offset;
	return 0;
}

static inline struct opened image_open(struct image image)
{
	int fd = image_fd(image);
	struct opened opened = { .elf = elf_begin(fd, ELF_C_READ, NULL) };

	opened.table = frame_table_create(opened.elf, NULL);
	frame_table_keep_bare_code(opened.table, opened.elf);
	opened.base = base_of(opened.elf);
	elf_cntl(opened.elf, ELF_C_FDDONE);
	close(fd);
	return opened;
}

static inline void opened_close(struct opened *opened)
{
	frame_table_destroy(opened->table);
	elf_end(opened->elf);
}

/* As the linker placed it; 0 if there is none. */
static inline uint64_t image_symbol(struct image image, const char *name)
{
	const Elf64_Ehdr *header = (void *)image.bytes;
	const Elf64_Shdr *sections = (void *)(image.bytes + header->e_shoff);

	for (const Elf64_Shdr *table = sections; table < sections + header->e_shnum; table++) {
		const Elf64_Sym *symbols = (void *)(image.bytes + table->sh_offset);
		const char *names = (char *)image.bytes + sections[table->sh_link].sh_offset;

		if (table->sh_type != SHT_SYMTAB)
			continue;
		for (size_t i = 0; i < table->sh_size / sizeof(*symbols); i++)
			if (strcmp(names + symbols[i].st_name, name) == 0)
				return symbols[i].st_value;
	}
	return 0;
}

#endif
