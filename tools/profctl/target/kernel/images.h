/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Every piece of code outside the kernel proper that the run has seen, and which are there now. */
#ifndef PROFCTL_TARGET_KERNEL_IMAGES_H
#define PROFCTL_TARGET_KERNEL_IMAGES_H

#include "binary/symtab.h"

#define MAX_IMAGES (1U << 24)

enum image_kind {
	IMAGE_MODULE, /* its text, or its init text */
	IMAGE_GENERATED, /* one BPF function, trampoline or the like */
	IMAGE_UNKNOWN, /* nothing here may be named */
};

struct image {
	uint64_t start, end; /* under 4 GB apart */
	uint32_t id;
	enum image_kind kind;
	char *module; /* NULL for IMAGE_UNKNOWN */
	struct symtab symtab;
	bool stale; /* see images_retire_stale() */
};

/* A zeroed one is empty. An image lasts as long as this does, so its names outlive its code. */
struct images {
	struct image **all; /* by id */
	size_t count, capacity;
	struct image **present; /* by address, and never overlapping */
	size_t present_count, present_capacity;
};

void images_deinit(struct images *images);

/* Retires what was there. Returns NULL for an empty or absurd range, or past MAX_IMAGES. */
struct image *images_add(struct images *images, enum image_kind kind, const char *module,
			 uint64_t start, uint64_t end);

/* An image that begins before the range is cut short, since its end was only a guess. */
void images_retire(struct images *images, uint64_t start, uint64_t end);
void images_retire_stale(struct images *images);

/* The first present image that overlaps the range, or NULL. */
struct image *images_find(const struct images *images, uint64_t start, uint64_t end);

#endif
