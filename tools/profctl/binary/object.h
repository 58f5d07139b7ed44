/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* An ELF file and its separate debug file. Whatever is in them, nothing here fails or hangs. */
#ifndef PROFCTL_BINARY_OBJECT_H
#define PROFCTL_BINARY_OBJECT_H

#include <libelf.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/stat.h>

#define MAX_BUILD_ID_BYTES 64

struct build_id {
	uint8_t bytes[MAX_BUILD_ID_BYTES];
	size_t size; /* 0 if there is none */
};

struct object;

/*
 * Takes over the descriptor. Returns NULL if it is no ELF file. Nothing is mapped, so a file that
 * shrinks meanwhile can do no harm.
 */
struct object *object_open(int fd);

/* The same for an image in memory, which is copied. */
struct object *object_from_image(const void *image, size_t size);
void object_destroy(struct object *object);

/*
 * Looks for a matching debug file by build-id and by debuglink: under root_fd, the root folder of
 * a process that maps it (-1 for none), and under our own. The path is only a hint.
 */
void object_find_debug_file(struct object *object, const char *path, int root_fd);

/* Lets go of the files. What has been read through the handles stays readable. */
void object_close_files(struct object *object);

Elf *object_elf(const struct object *object);
Elf *object_debug_elf(const struct object *object); /* or NULL */
const struct build_id *object_build_id(const struct object *object);
const struct stat *object_status(const struct object *object); /* zeroed for an image */

/*
 * For an executable mapping of size bytes from this offset in the file: the address that the
 * linker gave its first byte. False if no executable segment lies there.
 */
bool object_link_address(const struct object *object, uint64_t offset, uint64_t size,
			 uint64_t *address);

/* Where in the file the code at a link address lies; 0 if nowhere. */
uint64_t object_file_offset(const struct object *object, uint64_t address);

/* False unless all the bytes are there, and the file is still open. */
bool object_read(const struct object *object, uint64_t offset, void *bytes, size_t size);

#endif
