/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Protocol buffers: messages built in memory, and compressed into a file. */
#ifndef PROFCTL_OUTPUT_FORMATS_PROTOBUF_H
#define PROFCTL_OUTPUT_FORMATS_PROTOBUF_H

#include <stdint.h>
#include <stdio.h>
#include <zlib.h>

/* A zeroed one is empty. */
struct message {
	uint8_t *bytes;
	size_t length, capacity;
};

void message_deinit(struct message *message);

/* A number with no field, as in a packed list. */
void message_varint(struct message *message, uint64_t number);
void message_number(struct message *message, unsigned int field, uint64_t number);
void message_bytes(struct message *message, unsigned int field, const void *bytes, size_t length);

/* Leaves the inner one empty. */
void message_nest(struct message *message, unsigned int field, struct message *inner);

/* It must not move while it is in use. */
struct gzip {
	FILE *out;
	z_stream stream;
};

void gzip_init(struct gzip *gzip, FILE *out);

/* Leaves the message empty. The last call, and only that, must finish the file. */
void gzip_write(struct gzip *gzip, struct message *message);
void gzip_finish(struct gzip *gzip, struct message *message);

#endif
