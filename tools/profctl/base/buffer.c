// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "base/buffer.h"

#include <err.h>
#include <stdbool.h>
#include <stdlib.h>

/* As with the rest of allocation, failure ends the program. */
static void require_memory(bool had)
{
	if (!had)
		errx(1, "out of memory");
}

void buffer_init(struct buffer *buffer)
{
	buffer->stream = open_memstream(&buffer->bytes, &buffer->length);
	require_memory(buffer->stream);
}

void buffer_deinit(struct buffer *buffer)
{
	free(buffer_finish(buffer));
}

char *buffer_finish(struct buffer *buffer)
{
	require_memory(!ferror(buffer->stream) && fclose(buffer->stream) == 0 && buffer->bytes);
	return buffer->bytes;
}

void buffer_clear(struct buffer *buffer)
{
	require_memory(fseek(buffer->stream, 0, SEEK_SET) == 0);
}

size_t buffer_length(struct buffer *buffer)
{
	require_memory(fflush(buffer->stream) == 0 && !ferror(buffer->stream));
	return buffer->length;
}
