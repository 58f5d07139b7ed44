/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The values of checked expressions, for the firing in progress. */
#ifndef PROFCTL_D_RUN_EVALUATE_H
#define PROFCTL_D_RUN_EVALUATE_H

#include "d/run/state.h"

/* The node's type says which. */
union value {
	uint64_t integer; /* also the address of a symbol */
	const char *string; /* lasts for the statement */
	uint64_t frames; /* a stack is this many, at most, from the top of the sample's */
};

static inline union value integer(uint64_t value)
{
	return (union value){ .integer = value };
}

union value evaluate(struct runner *runner, const struct node *node);

/* Applies the node's operator, and faults on a division by zero. */
uint64_t apply_operator(struct runner *runner, const struct node *node, uint64_t left,
			uint64_t right);

#endif
