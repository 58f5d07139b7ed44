// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "target/kernel/images.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

void images_deinit(struct images *images)
{
	for (size_t i = 0; i < images->count; i++) {
		symtab_deinit(&images->all[i]->symtab);
		free(images->all[i]->module);
		free(images->all[i]);
	}
	free(images->all);
	free(images->present);
}

static size_t first_ending_after(const struct images *images, uint64_t address)
{
	size_t low = 0, high = images->present_count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (images->present[middle]->end <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

struct image *images_find(const struct images *images, uint64_t start, uint64_t end)
{
	size_t at = first_ending_after(images, start);

	return at < images->present_count && images->present[at]->start < end ?
		       images->present[at] :
		       NULL;
}

void images_retire_stale(struct images *images)
{
	size_t kept = 0;

	for (size_t i = 0; i < images->present_count; i++)
		if (!images->present[i]->stale)
			images->present[kept++] = images->present[i];
	images->present_count = kept;
}

/* Moves the present images from one index on to another, which opens or closes a gap. */
static void shift(struct images *images, size_t from, size_t to)
{
	size_t moved = images->present_count - from;

	images->present = xgrow(images->present, &images->present_capacity, to + moved + 1,
				sizeof(*images->present));
	memmove(images->present + to, images->present + from, moved * sizeof(*images->present));
	images->present_count = to + moved;
}

void images_retire(struct images *images, uint64_t start, uint64_t end)
{
	size_t first = first_ending_after(images, start), last;

	if (start >= end)
		return;
	if (first < images->present_count && images->present[first]->start < start)
		images->present[first++]->end = start;
	last = first;
	while (last < images->present_count && images->present[last]->start < end)
		last++;
	shift(images, last, first);
}

static void make_present(struct images *images, struct image *image)
{
	size_t at;

	images_retire(images, image->start, image->end);
	at = first_ending_after(images, image->start);
	shift(images, at, at + 1);
	images->present[at] = image;
}

struct image *images_add(struct images *images, enum image_kind kind, const char *module,
			 uint64_t start, uint64_t end)
{
	struct image *image;

	if (start >= end || end - start > UINT32_MAX || images->count == MAX_IMAGES)
		return NULL;
	image = xcalloc(1, sizeof(*image));
	*image = (struct image){
		.start = start,
		.end = end,
		.id = images->count,
		.kind = kind,
		.module = module ? xstrdup(module) : NULL,
	};
	images->all =
		xgrow(images->all, &images->capacity, images->count + 1, sizeof(*images->all));
	images->all[images->count++] = image;
	make_present(images, image);
	return image;
}
