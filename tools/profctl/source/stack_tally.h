/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Counts the user stacks that are less than whole and named, for a sink to report. */
#ifndef PROFCTL_SOURCE_STACK_TALLY_H
#define PROFCTL_SOURCE_STACK_TALLY_H

#include "source/event.h"

/* A zeroed one is empty. */
struct stack_tally {
	uint64_t stacks;
	uint64_t truncated, incomplete;
	uint64_t unnamed; /* their layout was lost, so they are incomplete too */
};

void stack_tally_add(struct stack_tally *tally, const struct stack *stack, bool has_layout);

/* One line, for the caller to free. Returns NULL if every stack was whole. */
char *stack_tally_message(const struct stack_tally *tally);

#endif
