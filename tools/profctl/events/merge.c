// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "events/merge.h"

#include <stdlib.h>

#include "base/memory.h"

struct merge_cursor {
	uint64_t time; /* of the record; here so that sifting reads no ring */
	const struct dtp_record *record;
	struct ring *ring;
	uint64_t head;
};

void merge_init(struct merge *merge, struct ring *rings, uint32_t ring_count)
{
	*merge = (struct merge){
		.rings = rings,
		.ring_count = ring_count,
		.heap = xcalloc(ring_count, sizeof(*merge->heap)),
	};
}

void merge_deinit(struct merge *merge)
{
	free(merge->heap);
}

static bool precedes(const struct merge_cursor *a, const struct merge_cursor *b)
{
	return a->time != b->time ? a->time < b->time : a->ring < b->ring;
}

static void sift_down(struct merge *merge, uint32_t at)
{
	struct merge_cursor *heap = merge->heap, moving = heap[at];

	for (uint32_t child; (child = 2 * at + 1) < merge->heap_size; at = child) {
		if (child + 1 < merge->heap_size && precedes(&heap[child + 1], &heap[child]))
			child++;
		if (!precedes(&heap[child], &moving))
			break;
		heap[at] = heap[child];
	}
	heap[at] = moving;
}

/* Returns whether the ring has a record for this round. */
static inline bool load_record(struct merge *merge, struct merge_cursor *cursor)
{
	uint64_t tail = *cursor->ring->tail;

	if (tail == cursor->head)
		return false;
	cursor->record = ring_record(cursor->ring, tail, cursor->head);
	if (!cursor->record) {
		merge->corrupt = true;
		return false;
	}
	cursor->time = cursor->record->time;
	return cursor->time < merge->watermark;
}

static const struct dtp_record *oldest(const struct merge *merge)
{
	return merge->heap_size ? merge->heap[0].record : NULL;
}

const struct dtp_record *merge_first(struct merge *merge, uint64_t watermark)
{
	merge->watermark = watermark;
	merge->heap_size = 0;
	for (uint32_t i = 0; i < merge->ring_count; i++) {
		struct merge_cursor *cursor = &merge->heap[merge->heap_size];

		if (!merge->rings[i].data)
			continue;
		cursor->ring = &merge->rings[i];
		cursor->head = ring_head(cursor->ring);
		merge->heap_size += load_record(merge, cursor);
	}
	for (uint32_t at = merge->heap_size / 2; at--;)
		sift_down(merge, at);
	return oldest(merge);
}

const struct dtp_record *merge_next(struct merge *merge)
{
	struct merge_cursor *cursor = merge->heap;

	ring_release(cursor->ring, *cursor->ring->tail + cursor->record->size);
	if (!load_record(merge, cursor))
		*cursor = merge->heap[--merge->heap_size];
	if (merge->heap_size > 1)
		sift_down(merge, 0);
	return oldest(merge);
}

bool merge_holds(const struct merge *merge,
		 bool (*matches)(const struct dtp_record *record, const void *context),
		 const void *context)
{
	for (uint32_t i = 0; i < merge->ring_count; i++) {
		const struct ring *ring = &merge->rings[i];
		uint64_t at = *ring->tail, head = ring_head(ring);
		const struct dtp_record *record;

		for (; ring->data && (record = ring_record(ring, at, head)); at += record->size)
			if (matches(record, context))
				return true;
	}
	return false;
}
