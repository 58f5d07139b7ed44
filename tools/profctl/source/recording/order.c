// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "source/recording/order.h"

#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "source/recording/format.h"

/* Two chunks with only a clock or an end in them may well be equal. */
#define MAX_EMPTY_CHUNK_BYTES 11

void chunk_order_deinit(struct chunk_order *order)
{
	for (size_t i = 0; i < order->rest_count; i++)
		packer_deinit(&order->rests[i].contents);
	free(order->rests);
	if (order->has_begun)
		table_deinit(&order->seen);
	chunk_reader_deinit(&order->chunks);
}

static bool was_seen(struct chunk_order *order, const struct packer *contents)
{
	const uint64_t words[] = { contents->length, crc32(0, contents->bytes, contents->length),
				   adler32(1, contents->bytes, contents->length) };
	struct table_key key = table_key(words, ARRAY_SIZE(words));

	if (table_find(&order->seen, &key))
		return contents->length > MAX_EMPTY_CHUNK_BYTES;
	table_add(&order->seen, &key);
	return false;
}

/* Numbers the reader's chunk, and returns what is wrong with it, if anything. */
static const char *identify(struct chunk_order *order)
{
	const struct chunk_reader *chunks = &order->chunks;
	const char *problem = NULL;
	struct unpacker from = { chunks->contents.bytes, chunks->contents.length, &problem };
	bool is_numbered = unpack_number(&from) == ENTRY_CHUNK;
	struct unpacker fields = unpack_span(&from);
	uint64_t recording = is_numbered ? unpack_number(&fields) : 0;

	order->current =
		(struct numbered_chunk){ is_numbered ? unpack_number(&fields) : order->next,
					 chunks->start, chunks->contents };
	if (!order->has_begun) {
		order->has_begun = true;
		order->is_numbered = is_numbered;
		order->recording = recording;
		table_init(&order->seen, 1);
	}
	if (is_numbered != order->is_numbered || recording != order->recording)
		return "is of another recording";
	return !is_numbered && was_seen(order, &chunks->contents) ? "is a repeat" : NULL;
}

static struct error *read_own(struct chunk_order *order, bool *found)
{
	struct error *error;

	while (!(error = chunk_read(&order->chunks, found)) && *found) {
		const char *problem = identify(order);

		if (!problem)
			break;
		chunk_note_flaw(&order->chunks, order->chunks.start, problem);
	}
	return error;
}

static int compare_chunks(const void *first, const void *second)
{
	const struct numbered_chunk *a = first, *b = second;

	if (a->number != b->number)
		return a->number < b->number ? -1 : 1;
	return a->start < b->start ? -1 : 1;
}

static struct error *sort_rest(struct chunk_order *order)
{
	struct error *error = NULL;
	uint64_t held = 0;

	for (bool found = true; !error && found; error = read_own(order, &found)) {
		PROFILE_APPEND(order, rest, order->current);
		held += order->current.contents.capacity;
		order->chunks.contents = (struct packer){};
		if (!chunk_is_affordable(&order->chunks, held))
			return chunk_damage(order->current.start, TOO_COSTLY);
	}
	qsort(order->rests, order->rest_count, sizeof(*order->rests), compare_chunks);
	return error;
}

static const struct numbered_chunk *next_of_rest(struct chunk_order *order)
{
	while (order->given < order->rest_count) {
		const struct numbered_chunk *chunk = &order->rests[order->given++];

		if (chunk->number < order->next) {
			chunk_note_flaw(&order->chunks, chunk->start, "is a repeat");
			continue;
		}
		if (chunk->number > order->next)
			chunk_note_flaw(&order->chunks, chunk->start, "follows a missing one");
		else if (order->given > 1 && chunk->start < chunk[-1].start)
			chunk_note_flaw(&order->chunks, chunk->start, "is out of order");
		return chunk;
	}
	return NULL;
}

struct error *chunk_order_next(struct chunk_order *order, const struct numbered_chunk **chunk)
{
	bool found = false;
	struct error *error = order->rest_count ? NULL : read_own(order, &found);

	/* Without numbers, nothing says what the chunks after a gap refer to. */
	order->is_stranded = found && !order->is_numbered && order->chunks.has_skipped;
	found &= !order->is_stranded;
	if (found && order->current.number != order->next)
		error = sort_rest(order);
	*chunk = error		   ? NULL :
		 order->rest_count ? next_of_rest(order) :
		 found		   ? &order->current :
				     NULL;
	if (*chunk)
		order->next = (*chunk)->number + 1;
	return error;
}

bool chunk_order_is_stranded(struct chunk_order *order)
{
	bool found = order->is_stranded;

	while (found && order->chunks.contents.length <= MAX_EMPTY_CHUNK_BYTES)
		error_destroy(chunk_read(&order->chunks, &found));
	return found;
}
