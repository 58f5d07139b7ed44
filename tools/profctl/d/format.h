/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The formats of printf() and printa(), parsed once. */
#ifndef PROFCTL_D_FORMAT_H
#define PROFCTL_D_FORMAT_H

#include "d/node.h"

#define MAX_FIELD_WIDTH 65535
#define FIELD_ABSENT (-1)
#define FIELD_FROM_ARGUMENT (-2)

#define KIND_BIT(kind) (1U << (kind))

/* Plain text, and the conversion that follows it. */
struct format_piece {
	const char *text;
	size_t length;
	char letter; /* 0 if there is no conversion */
	unsigned int takes; /* KIND_BIT() of each kind of value that it can print */
	unsigned int size; /* the bytes that h or hh cuts an integer to, or 0 */
	int width, precision; /* or FIELD_* */
	bool left, zeros, plus, space, alternate;
	bool of_value; /* the @ flag: it takes the aggregation's value */
};

struct format {
	struct format_piece *pieces;
	size_t count;
};

/* Takes a string constant. */
const struct format *format_parse(struct compiler *compiler, const struct node *string);

#endif
