// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "binary/mini_debug.h"

#include <lzma.h>
#include <stdlib.h>

#include "base/memory.h"
#include "binary/sections.h"

#define MAX_PACKED_BYTES (16 * MIB)
#define MAX_UNPACKED_BYTES (64 * MIB)
#define MAX_DECODER_BYTES (80 * MIB) /* xz -9 needs 65 */

static lzma_ret unpack(lzma_stream *stream, uint8_t **bytes)
{
	lzma_ret result = lzma_stream_decoder(stream, MAX_DECODER_BYTES, 0);
	size_t capacity = 0;

	while (result == LZMA_OK && stream->total_out < MAX_UNPACKED_BYTES) {
		*bytes = xgrow(*bytes, &capacity, stream->total_out + MIB / 16, 1);
		stream->next_out = *bytes + stream->total_out;
		stream->avail_out = capacity - stream->total_out;
		result = lzma_code(stream, LZMA_FINISH);
	}
	return result;
}

struct object *mini_debug_open(Elf *elf)
{
	Elf_Data *packed = section_read(section_by_name(elf, ".gnu_debugdata"), MAX_PACKED_BYTES);
	lzma_stream stream = LZMA_STREAM_INIT;
	struct object *object = NULL;
	uint8_t *bytes = NULL;

	if (!packed)
		return NULL;
	stream.next_in = packed->d_buf;
	stream.avail_in = packed->d_size;
	if (unpack(&stream, &bytes) == LZMA_STREAM_END)
		object = object_from_image(bytes, stream.total_out);
	lzma_end(&stream);
	free(bytes);
	return object;
}
