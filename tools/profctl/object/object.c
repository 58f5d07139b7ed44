// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "object/object.h"

#include <elfutils/libdwelf.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"
#include "object/internal.h"
#include "object/sections.h"

#define MAX_SEGMENTS 256
#define MAX_NOTES_BYTES (16 * MIB)

union file_header {
	unsigned char ident[EI_NIDENT];
	Elf32_Ehdr narrow;
	Elf64_Ehdr wide;
};

bool object_read(const struct object *object, uint64_t offset, void *bytes, size_t size)
{
	if (offset > object->size || size > object->size - offset)
		return false;
	if (!object->image)
		return pread(object->fd, bytes, size, offset) == (ssize_t)size;
	memcpy(bytes, object->image + offset, size);
	return true;
}

/*
 * With extended numbering, a sparse file can have elf_begin() set up billions of sections.
 * Only relocatable files have a use for it.
 */
static bool is_safe_to_begin(const struct object *object)
{
	union file_header header;

	if (!object_read(object, 0, &header, sizeof(header)) ||
	    memcmp(header.ident, ELFMAG, SELFMAG) != 0)
		return false;
	if (header.ident[EI_CLASS] == ELFCLASS32)
		return header.narrow.e_shnum || !header.narrow.e_shoff;
	return header.wide.e_shnum || !header.wide.e_shoff;
}

/* libdw reads the names of sections, however large. libelf itself refuses what is past the end. */
static bool has_modest_headers(Elf *elf, uint64_t file_size)
{
	GElf_Ehdr header;
	GElf_Shdr names;
	size_t index;

	if (!gelf_getehdr(elf, &header) || header.e_phnum > MAX_SEGMENTS)
		return false;
	if (elf_getshdrstrndx(elf, &index))
		return true;
	names = section_header(elf_getscn(elf, index));
	return !(names.sh_flags & SHF_COMPRESSED) &&
	       (names.sh_size <= MAX_SECTION_NAMES_BYTES || names.sh_size > file_size);
}

Elf *object_begin_elf(const struct object *object)
{
	Elf *elf;

	if (elf_version(EV_CURRENT) == EV_NONE || !is_safe_to_begin(object))
		return NULL;
	elf = object->image ? elf_memory(object->image, object->size) :
			      elf_begin(object->fd, ELF_C_READ, NULL);
	if (elf_kind(elf) == ELF_K_ELF && has_modest_headers(elf, object->size))
		return elf;
	elf_end(elf);
	return NULL;
}

/* Going through the headers also loads them, so that they outlast the file. */
static bool has_modest_notes(Elf *elf)
{
	bool overflow = false;
	GElf_Phdr segment;
	uint64_t sum = 0;

	for (int i = 0; segment_next(elf, PT_NOTE, &i, &segment);)
		overflow |= __builtin_add_overflow(sum, segment.p_filesz, &sum);
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
		if (section_header(section).sh_type == SHT_NOTE)
			overflow |=
				__builtin_add_overflow(sum, section_header(section).sh_size, &sum);
	return !overflow && sum <= MAX_NOTES_BYTES;
}

static void read_build_id(Elf *elf, struct build_id *id)
{
	const void *bytes;
	ssize_t size = has_modest_notes(elf) ? dwelf_elf_gnu_build_id(elf, &bytes) : 0;

	if (size <= 0 || size > MAX_BUILD_ID_BYTES)
		return;
	memcpy(id->bytes, bytes, size);
	id->size = size;
}

static struct object *create(int fd, char *image, uint64_t size)
{
	struct object *object = xcalloc(1, sizeof(*object));

	*object = (struct object){ .fd = fd, .image = image, .size = size };
	object->elf = object_begin_elf(object);
	if (!object->elf) {
		object_destroy(object);
		return NULL;
	}
	read_build_id(object->elf, &object->build_id);
	return object;
}

struct object *object_open(int fd)
{
	struct stat status;

	return create(fd, NULL,
		      !fstat(fd, &status) && S_ISREG(status.st_mode) ? status.st_size : 0);
}

struct object *object_from_image(const void *image, size_t size)
{
	return size ? create(-1, memcpy(xcalloc(size, 1), image, size), size) : NULL;
}

void object_close_files(struct object *object)
{
	for (; object; object = object->debug) {
		if (object->fd < 0)
			continue;
		elf_cntl(object->elf, ELF_C_FDDONE);
		close(object->fd);
		object->fd = -1;
	}
}

void object_destroy(struct object *object)
{
	if (!object)
		return;
	object_close_files(object);
	object_destroy(object->debug);
	elf_end(object->elf);
	free(object->image);
	free(object);
}

Elf *object_elf(const struct object *object)
{
	return object->elf;
}

Elf *object_debug_elf(const struct object *object)
{
	return object->debug ? object->debug->elf : NULL;
}

const struct build_id *object_build_id(const struct object *object)
{
	return &object->build_id;
}

bool object_has_build_id(const struct object *object, const struct build_id *id)
{
	return id->size && id->size == object->build_id.size &&
	       !memcmp(id->bytes, object->build_id.bytes, id->size);
}

/*
 * How well a segment explains a mapping; 0 for not at all. Segments can share pages of the file,
 * so one that would be mapped exactly so beats any overlap.
 */
static uint64_t fit(const GElf_Phdr *segment, uint64_t start, uint64_t end)
{
	uint64_t low = segment->p_offset, high = low + segment->p_filesz, page = getpagesize();

	if (!(segment->p_flags & PF_X) || high <= low || high <= start || low >= end)
		return 0;
	if (low - start < page && end - high < page)
		return UINT64_MAX;
	return (high < end ? high : end) - (low > start ? low : start);
}

bool object_link_address(const struct object *object, uint64_t offset, uint64_t size,
			 uint64_t *address)
{
	bool is_certain = false;
	GElf_Phdr segment;
	uint64_t best = 0;

	for (int i = 0; segment_next(object->elf, PT_LOAD, &i, &segment);) {
		uint64_t score = fit(&segment, offset, offset + size);
		uint64_t candidate = segment.p_vaddr - segment.p_offset + offset;

		if (score > best) {
			best = score;
			*address = candidate;
			is_certain = true;
		} else if (score && score == best && candidate != *address) {
			is_certain = false;
		}
	}
	return is_certain;
}

uint64_t object_file_offset(const struct object *object, uint64_t address)
{
	GElf_Phdr segment;

	for (int i = 0; segment_next(object->elf, PT_LOAD, &i, &segment);)
		if (segment.p_flags & PF_X && address - segment.p_vaddr < segment.p_filesz)
			return address - segment.p_vaddr + segment.p_offset;
	return 0;
}
