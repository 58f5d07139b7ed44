// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "binary/object.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/safe_open.h"
#include "binary/internal.h"
#include "binary/sections.h"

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
static bool is_safe_to_begin(const union file_header *header)
{
	if (memcmp(header->ident, ELFMAG, SELFMAG) != 0)
		return false;
	if (header->ident[EI_CLASS] == ELFCLASS32)
		return header->narrow.e_shnum || !header->narrow.e_shoff;
	return header->wide.e_shnum || !header->wide.e_shoff;
}

/* A file of that size with nothing in it but the header, or -1. Past the limit lies SIGXFSZ. */
static int make_stand_in(const union file_header *header, uint64_t size)
{
	struct rlimit limit;
	int fd;

	if (getrlimit(RLIMIT_FSIZE, &limit) || size > limit.rlim_cur)
		return -1;
	fd = memfd_create("elf-header", MFD_CLOEXEC);
	if (fd < 0 ||
	    (write(fd, header, sizeof(*header)) == sizeof(*header) && !ftruncate(fd, size)))
		return fd;
	close(fd);
	return -1;
}

/*
 * elf_begin() reads the header and the size, and nothing else. The file's owner could change both
 * after our check, so for that one call the descriptor leads to a copy.
 */
static Elf *begin_as_checked(const struct object *object, const union file_header *header)
{
	int stand_in = make_stand_in(header, object->size);
	int real = stand_in < 0 ? -1 : fcntl(object->fd, F_DUPFD_CLOEXEC, 0);
	Elf *elf;

	if (real >= 0)
		dup3(stand_in, object->fd, O_CLOEXEC);
	elf = elf_begin(object->fd, ELF_C_READ, NULL);
	if (real >= 0) {
		dup3(real, object->fd, O_CLOEXEC);
		close(real);
	}
	if (stand_in >= 0)
		close(stand_in);
	return elf;
}

/* libelf reads all their headers at once, and keeps them. Had that failed, it would try again. */
static bool empty_implausible_sections(Elf *elf, uint64_t most)
{
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		GElf_Shdr header;

		if (!gelf_getshdr(section, &header))
			return false;
		if (header.sh_type == SHT_NOBITS || header.sh_size <= most)
			continue;
		header.sh_size = 0;
		if (!gelf_update_shdr(section, &header))
			return false;
	}
	return true;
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
	union file_header header;
	Elf *elf;

	if (elf_version(EV_CURRENT) == EV_NONE ||
	    !object_read(object, 0, &header, sizeof(header)) || !is_safe_to_begin(&header))
		return NULL;
	elf = object->image ? elf_memory(object->image, object->size) :
			      begin_as_checked(object, &header);
	if (elf_kind(elf) == ELF_K_ELF &&
	    (object->image || empty_implausible_sections(elf, plausible_bytes(&object->status))) &&
	    has_modest_headers(elf, object->size))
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

static struct object *create(struct object source)
{
	struct object *object = xcalloc(1, sizeof(*object));

	*object = source;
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
	struct object source = { .fd = fd };

	if (!fstat(fd, &source.status) && S_ISREG(source.status.st_mode))
		source.size = source.status.st_size;
	return create(source);
}

struct object *object_from_image(const void *image, size_t size)
{
	if (!size)
		return NULL;
	return create((struct object){
		.fd = -1, .image = memcpy(xcalloc(size, 1), image, size), .size = size });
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

const struct stat *object_status(const struct object *object)
{
	return &object->status;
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
