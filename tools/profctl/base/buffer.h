/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Text gathered in memory through stdio. A buffer must not move while it is in use. */
#ifndef PROFCTL_BASE_BUFFER_H
#define PROFCTL_BASE_BUFFER_H

#include <stdio.h>

struct buffer {
	FILE *stream;
	char *bytes;
	size_t length;
};

void buffer_init(struct buffer *buffer);
void buffer_deinit(struct buffer *buffer);

/* Ends the buffer as buffer_deinit() does, but hands its text to the caller to free. */
char *buffer_finish(struct buffer *buffer);

void buffer_clear(struct buffer *buffer);

/* Brings bytes and length up to date, and returns the length. */
size_t buffer_length(struct buffer *buffer);

#endif
