// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "source/device/backlog.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>

#include "base/memory.h"

#define LEAST_CHUNK_BYTES (256U << 10)

/* A copy never wraps. */
#define ENDLESS (UINT64_C(1) << 63)

/* One mapping, which batches fill in turn. */
struct chunk {
	size_t size, used, batches;
};

/* A batch's part of one ring. The batch's struct ring has its positions here. */
struct part {
	uint64_t head, tail;
	struct ring *lender; /* while the records are borrowed */
	bool owns_mapping; /* since backlog_repay() */
	_Alignas(uint64_t) uint8_t copy[];
};

static struct part *part_of(const struct ring *ring)
{
	return (struct part *)ring->head;
}

/* Records hold secrets: keep them out of core dumps, children and, if we may, swap. */
static void *map_privately(size_t size)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED)
		return NULL;
	madvise(memory, size, MADV_DONTDUMP);
	madvise(memory, size, MADV_DONTFORK);
	mlock2(memory, size, MLOCK_ONFAULT);
	return memory;
}

static struct chunk *chunk_create(size_t size)
{
	struct chunk *chunk = map_privately(size);

	if (chunk)
		*chunk = (struct chunk){ .size = size, .used = sizeof(*chunk) };
	return chunk;
}

static void chunk_destroy(struct chunk *chunk)
{
	if (chunk)
		munmap(chunk, chunk->size);
}

static bool chunk_fits(const struct chunk *chunk, size_t bytes)
{
	return chunk && bytes <= chunk->size - chunk->used;
}

/* A fresh page costs more than the copy into it, so one empty chunk is kept. */
static void set_aside(struct backlog *backlog, struct chunk *chunk)
{
	chunk_destroy(backlog->spare);
	backlog->spare = chunk;
}

static bool make_room(struct backlog *backlog, size_t bytes)
{
	struct chunk *full = backlog->filling, *fresh = backlog->spare;

	if (chunk_fits(full, bytes))
		return true;
	if (chunk_fits(fresh, bytes))
		backlog->spare = NULL;
	else
		fresh = chunk_create(MAX(2 * bytes, LEAST_CHUNK_BYTES));
	if (!fresh)
		return false;
	if (full && !full->batches)
		chunk_destroy(full);
	backlog->filling = fresh;
	return true;
}

static struct batch *append(struct backlog *backlog, size_t bytes)
{
	struct chunk *chunk = backlog->filling;
	struct batch *batch = (void *)chunk + chunk->used;

	*batch = (struct batch){ .chunk = chunk, .bytes = bytes };
	chunk->used += bytes;
	chunk->batches++;
	*(backlog->oldest ? &backlog->newest->next : &backlog->oldest) = batch;
	backlog->newest = batch;
	backlog->bytes += bytes;
	return batch;
}

static void let_go(const struct ring *ring)
{
	const struct part *part = part_of(ring);

	if (part->lender)
		ring_release(part->lender, part->head);
	if (part->owns_mapping)
		munmap((void *)ring->data, 2 * ring->size);
}

void backlog_remove_oldest(struct backlog *backlog)
{
	struct batch *batch = backlog->oldest;
	struct chunk *chunk = batch->chunk;

	for (uint32_t i = 0; i < batch->ring_count; i++)
		let_go(&batch->rings[i]);
	backlog->oldest = batch->next;
	backlog->bytes -= batch->bytes;
	if (--chunk->batches)
		return;
	chunk->used = sizeof(*chunk);
	if (chunk != backlog->filling)
		set_aside(backlog, chunk);
}

void backlog_init(struct backlog *backlog, struct ring *sources, uint32_t source_count,
		  uint64_t most_bytes)
{
	*backlog = (struct backlog){
		.most_bytes = most_bytes,
		.sources = sources,
		.source_count = source_count,
		.due_bytes = xcalloc(source_count, sizeof(*backlog->due_bytes)),
	};
}

void backlog_deinit(struct backlog *backlog)
{
	while (backlog->oldest)
		backlog_remove_oldest(backlog);
	chunk_destroy(backlog->filling);
	chunk_destroy(backlog->spare);
	free(backlog->due_bytes);
}

/* What is no record goes along too, for the merge to find. */
static uint64_t bytes_older_than(const struct ring *ring, uint64_t watermark)
{
	const uint64_t tail = *ring->tail, head = ring_head(ring);
	const struct ring source = *ring;
	const struct dtp_record *record;
	uint64_t at = tail;

	if (!source.data)
		return 0;
	for (; (record = ring_record(&source, at, head)); at += record->size)
		if (record->time >= watermark)
			return at - tail;
	return roundup(MIN(head - tail, source.size), sizeof(uint64_t));
}

static struct ring borrow(struct ring *source, struct part *part, uint64_t bytes)
{
	*part = (struct part){ .head = *source->tail + bytes,
			       .tail = *source->tail,
			       .lender = source };
	return (struct ring){ source->data, source->size, &part->head, &part->tail };
}

static struct ring copy(struct ring *source, struct part *part, uint64_t bytes)
{
	*part = (struct part){ .head = bytes };
	memcpy(part->copy, source->data + (*source->tail & (source->size - 1)), bytes);
	ring_release(source, *source->tail + bytes);
	return (struct ring){ part->copy, ENDLESS, &part->head, &part->tail };
}

static bool admit(struct backlog *backlog, size_t bytes)
{
	backlog->refused_bytes = bytes;
	if (backlog_is_full(backlog))
		return false;
	if (!make_room(backlog, bytes)) {
		backlog->most_bytes = backlog->bytes;
		return false;
	}
	backlog->refused_bytes = 0;
	return true;
}

static bool add(struct backlog *backlog, const struct dtp_sync *sync, bool copies)
{
	size_t count = 0, bytes = sizeof(struct batch);
	uint64_t *due = backlog->due_bytes;
	struct batch *batch;
	struct part *part;

	for (uint32_t i = 0; i < backlog->source_count; i++) {
		due[i] = bytes_older_than(&backlog->sources[i], sync->watermark);
		count += due[i] > 0;
		bytes += copies ? due[i] : 0;
	}
	bytes += count * (sizeof(struct ring) + sizeof(struct part));
	if (!admit(backlog, bytes))
		return false;
	batch = append(backlog, bytes);
	batch->sync = *sync;
	part = (struct part *)&batch->rings[count];
	for (uint32_t i = 0; i < backlog->source_count; i++) {
		if (!due[i])
			continue;
		batch->rings[batch->ring_count++] =
			(copies ? copy : borrow)(&backlog->sources[i], part, due[i]);
		part = (struct part *)&part->copy[copies ? due[i] : 0];
	}
	return true;
}

bool backlog_borrow(struct backlog *backlog, const struct dtp_sync *sync)
{
	return add(backlog, sync, false);
}

bool backlog_copy(struct backlog *backlog, const struct dtp_sync *sync)
{
	return add(backlog, sync, true);
}

/*
 * The sink may be stuck in the middle of a record, with pointers into it. So a copy takes the place
 * of the ring's mapping, in one step, and the sink goes on reading the same bytes at the same
 * addresses. Returns how many bytes were copied, or 0 for want of memory.
 */
static uint64_t swap_for_copy(struct part *part)
{
	struct ring *ring = part->lender;
	uint64_t start = *ring->tail & (ring->size - 1), bytes = part->head - *ring->tail;
	size_t span = 2 * ring->size;
	void *twin = map_privately(span);

	if (!twin)
		return 0;
	memcpy(twin + start, ring->data + start, bytes);
	if (start + bytes > ring->size)
		memcpy(twin, ring->data, start + bytes - ring->size);
	if (mremap(twin, span, span, MREMAP_MAYMOVE | MREMAP_FIXED, ring->data) == MAP_FAILED) {
		munmap(twin, span);
		return 0;
	}
	ring->data = NULL;
	ring_release(ring, part->head);
	part->lender = NULL;
	part->owns_mapping = true;
	return bytes;
}

bool backlog_repay(struct backlog *backlog)
{
	struct batch *batch = backlog->oldest;

	for (uint32_t i = 0; batch && i < batch->ring_count; i++) {
		struct part *part = part_of(&batch->rings[i]);
		uint64_t bytes = part->lender ? swap_for_copy(part) : 0;

		if (part->lender)
			return false;
		batch->bytes += bytes;
		backlog->bytes += bytes;
	}
	return true;
}

struct newer_test {
	record_test *matches;
	const void *context;
	uint64_t watermark;
};

static bool is_newer_match(const struct dtp_record *record, const void *context)
{
	const struct newer_test *test = context;

	return record->time >= test->watermark && test->matches(record, test->context);
}

/* A source still has the records that it has lent, even those that have been read. */
bool backlog_holds(const struct backlog *backlog, record_test *matches, const void *context)
{
	struct newer_test newer = { matches, context, 0 };

	for (const struct batch *batch = backlog->oldest; batch; batch = batch->next) {
		if (rings_hold(batch->rings, batch->ring_count, matches, context))
			return true;
		newer.watermark = batch->sync.watermark;
	}
	return rings_hold(backlog->sources, backlog->source_count, is_newer_match, &newer);
}
