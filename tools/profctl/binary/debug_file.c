// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The search for an object's separate debug file. */
#include <elfutils/libdwelf.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "base/memory.h"
#include "base/safe_open.h"
#include "binary/internal.h"
#include "binary/sections.h"

#define DEBUG_FOLDER "/usr/lib/debug"
#define MAX_CHECKSUMMED_BYTES (1024 * MIB)

struct search {
	struct object *object;
	const char *path;
	const char *link; /* or NULL */
	GElf_Word crc;
	int root_fd;
};

static bool has_crc(const struct object *file, GElf_Word crc)
{
	unsigned char bytes[65536];
	uLong sum = 0;
	ssize_t got;

	if (file->size > MAX_CHECKSUMMED_BYTES || file->size > plausible_bytes(&file->status))
		return false;
	for (uint64_t at = 0; at < file->size; at += got) {
		got = pread(file->fd, bytes, sizeof(bytes), at);
		if (got <= 0)
			return false;
		sum = crc32(sum, bytes, got);
	}
	return sum == crc;
}

static bool has_debug_frame(const struct object *object)
{
	return section_by_name(object->elf, ".debug_frame");
}

/* A link often has the object's own name, and so leads first to the object or a copy of it. */
static bool adds_something(const struct object *object, const struct object *file)
{
	return (section_by_type(file->elf, SHT_SYMTAB) &&
		!section_by_type(object->elf, SHT_SYMTAB)) ||
	       (has_debug_frame(file) && !has_debug_frame(object));
}

static bool matches(const struct search *search, const struct object *file)
{
	if (search->object->build_id.size && file->build_id.size)
		return object_has_build_id(file, &search->object->build_id);
	return search->link && has_crc(file, search->crc);
}

/* Frees the path. */
static bool try_path(const struct search *search, char *path)
{
	struct stat status;
	int fd = safe_open(search->root_fd, path, 0, &status);
	struct object *file = fd < 0 ? NULL : object_open(fd);

	free(path);
	if (file && adds_something(search->object, file) && matches(search, file))
		search->object->debug = file;
	else
		object_destroy(file);
	return search->object->debug;
}

char *debug_path_by_build_id(const struct build_id *id)
{
	char hex[2 * MAX_BUILD_ID_BYTES + 1] = "00";

	for (size_t i = 0; i < id->size; i++)
		sprintf(hex + 2 * i, "%02x", id->bytes[i]);
	return xasprintf(DEBUG_FOLDER "/.build-id/%.2s/%s.debug", hex, hex + 2);
}

static bool try_build_id(const struct search *search)
{
	const struct build_id *id = &search->object->build_id;

	return id->size >= 2 && try_path(search, debug_path_by_build_id(id));
}

/* Only the folder is used, so a " (deleted)" after the name does no harm. */
static bool try_link(const struct search *search)
{
	const char *path = search->path, *link = search->link;
	int length;

	if (!link || !path || *path != '/')
		return false;
	length = strrchr(path, '/') - path;
	return try_path(search, xasprintf("%.*s/%s", length, path, link)) ||
	       try_path(search, xasprintf("%.*s/.debug/%s", length, path, link)) ||
	       try_path(search, xasprintf(DEBUG_FOLDER "%.*s/%s", length, path, link));
}

static bool try_root(struct search *search, int root_fd)
{
	search->root_fd = root_fd;
	return try_build_id(search) || try_link(search);
}

/* libdw would read any section of that name, however large. */
static bool has_modest_link(Elf *elf)
{
	return section_read(section_by_name(elf, ".gnu_debuglink"), NAME_MAX + 8);
}

static const char *read_link(Elf *elf, GElf_Word *crc)
{
	const char *link = has_modest_link(elf) ? dwelf_elf_gnu_debuglink(elf, crc) : NULL;

	return link && *link && !strchr(link, '/') ? link : NULL;
}

void object_find_debug_file(struct object *object, const char *path, int root_fd)
{
	struct search search = { .object = object, .path = path };

	if (object->debug ||
	    (section_by_type(object->elf, SHT_SYMTAB) && section_by_name(object->elf, ".eh_frame")))
		return;
	search.link = read_link(object->elf, &search.crc);
	if (root_fd < 0 || !try_root(&search, root_fd))
		try_root(&search, OWN_ROOT);
}
