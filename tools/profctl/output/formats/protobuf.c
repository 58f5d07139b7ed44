// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "output/formats/protobuf.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

#define MAX_VARINT_BYTES 10
#define WIRE_VARINT 0
#define WIRE_BYTES 2
#define GZIP_WINDOW_BITS (MAX_WBITS + 16)

void message_deinit(struct message *message)
{
	free(message->bytes);
}

static void make_room(struct message *message, size_t bytes)
{
	if (message->length + bytes > message->capacity)
		message->bytes =
			xgrow(message->bytes, &message->capacity, message->length + bytes, 1);
}

void message_varint(struct message *message, uint64_t number)
{
	make_room(message, MAX_VARINT_BYTES);
	for (; number >= 0x80; number >>= 7)
		message->bytes[message->length++] = number | 0x80;
	message->bytes[message->length++] = number;
}

void message_number(struct message *message, unsigned int field, uint64_t number)
{
	message_varint(message, field << 3 | WIRE_VARINT);
	message_varint(message, number);
}

void message_bytes(struct message *message, unsigned int field, const void *bytes, size_t length)
{
	message_varint(message, field << 3 | WIRE_BYTES);
	message_varint(message, length);
	if (!length)
		return;
	make_room(message, length);
	memcpy(message->bytes + message->length, bytes, length);
	message->length += length;
}

void message_nest(struct message *message, unsigned int field, struct message *inner)
{
	message_bytes(message, field, inner->bytes, inner->length);
	inner->length = 0;
}

static void *allocate(void *unused __attribute__((unused)), unsigned int count, unsigned int size)
{
	return xcalloc(count, size);
}

static void release(void *unused __attribute__((unused)), void *memory)
{
	free(memory);
}

void gzip_init(struct gzip *gzip, FILE *out)
{
	*gzip = (struct gzip){ .out = out, .stream = { .zalloc = allocate, .zfree = release } };
	/* With that allocator, only a mistake in these arguments could make it fail. */
	if (deflateInit2(&gzip->stream, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW_BITS, MAX_MEM_LEVEL,
			 Z_DEFAULT_STRATEGY) != Z_OK)
		abort();
}

static void compress_message(struct gzip *gzip, struct message *message, int flush)
{
	uint8_t chunk[1 << 15];

	gzip->stream.next_in = message->bytes;
	gzip->stream.avail_in = message->length;
	do {
		gzip->stream.next_out = chunk;
		gzip->stream.avail_out = sizeof(chunk);
		deflate(&gzip->stream, flush);
		fwrite(chunk, 1, sizeof(chunk) - gzip->stream.avail_out, gzip->out);
	} while (!gzip->stream.avail_out);
	message->length = 0;
}

void gzip_write(struct gzip *gzip, struct message *message)
{
	compress_message(gzip, message, Z_NO_FLUSH);
}

void gzip_finish(struct gzip *gzip, struct message *message)
{
	compress_message(gzip, message, Z_FINISH);
	deflateEnd(&gzip->stream);
}
