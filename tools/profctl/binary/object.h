/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* One ELF file, and its identity. Whatever is in it, nothing here fails or hangs. */
#ifndef PROFCTL_BINARY_OBJECT_H
#define PROFCTL_BINARY_OBJECT_H

#include <libelf.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/stat.h>

#define MAX_BUILD_ID_BYTES 64

/* What tells one build from another, and is the same in its stripped and unstripped files. */
struct build_id {
	uint8_t bytes[MAX_BUILD_ID_BYTES];
	size_t size; /* 0 if there is none */
	bool is_derived; /* by us, from the code of a file that has no GNU build-id */
};

struct build_id_text {
	char text[2 * MAX_BUILD_ID_BYTES + 1];
};

/* False if there is none. */
bool build_id_equals(const struct build_id *a, const struct build_id *b);
struct build_id_text build_id_hex(const struct build_id *id);

struct object;

/*
 * Takes over the descriptor. Returns NULL if it is no ELF file. Nothing is mapped, so a file that
 * shrinks meanwhile can do no harm.
 */
struct object *object_open(int fd);

/* The same by way of safe_open(). */
struct object *object_open_path(int root_fd, const char *path);

/* The same for an image in memory, which is copied. */
struct object *object_from_image(const void *image, size_t size);
/* The file starts with one hold. Releasing takes NULL. */
struct object *object_hold(struct object *object);
void object_release(struct object *object);

/* What has been read through the handle stays readable. Takes NULL. */
void object_close_file(struct object *object);

Elf *object_elf(const struct object *object); /* NULL for NULL */

/*
 * A further handle, or NULL. libelf keeps all that it reads until elf_end(), so what is needed
 * only once is best read through one of these.
 */
Elf *object_begin_elf(const struct object *object);

int object_fd(const struct object *object); /* -1 for an image, and once closed */
const struct stat *object_status(const struct object *object); /* zeroed for an image */

/*
 * Unpacks a section that zstd has compressed, which libelf can only since elfutils 0.189. Takes the
 * size from *room, and does nothing if that is too small. The object may be NULL.
 */
void object_unpack_zstd(struct object *object, const char *name, uint64_t *room);

/* Its GNU build-id, or else one that is derived, the first time, from all its code. */
const struct build_id *object_id(struct object *object);

/* Derives no id unless the one that is asked about was derived too. */
bool object_has_id(struct object *object, const struct build_id *id);
bool object_has_gnu_id(const struct object *object);

/* Tells the files of one build apart, by their size, their symbols and a sample of the rest. */
uint64_t object_fingerprint(const struct object *object);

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
