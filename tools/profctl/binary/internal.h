/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What the readers of an object share, and its users need not know. */
#ifndef PROFCTL_BINARY_INTERNAL_H
#define PROFCTL_BINARY_INTERNAL_H

#include "binary/object.h"

struct object {
	int fd; /* -1 for an image, and once closed */
	char *image;
	uint64_t size;
	struct stat status; /* when it was opened; zeroed for an image */
	Elf *elf;
	struct build_id build_id;
	struct object *debug;
};

/*
 * A further handle, or NULL. libelf keeps all that it reads until elf_end(), so what is needed
 * only once is best read through one of these.
 */
Elf *object_begin_elf(const struct object *object);

/* False if there is none. */
bool object_has_build_id(const struct object *object, const struct build_id *id);

/* Where a distribution puts that debug file. The caller frees it. */
char *debug_path_by_build_id(const struct build_id *id);

#endif
