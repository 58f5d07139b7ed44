/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Calls of built-in functions, but for the aggregating ones. */
#ifndef PROFCTL_D_RUN_CALL_H
#define PROFCTL_D_RUN_CALL_H

#include "d/builtin.h"
#include "d/run/evaluate.h"

#define NO_VALUE ((union value){ 0 })

typedef union value call_handler(struct runner *runner, const struct node *call);

/* By the function's id; each is in call_SUBJECT.c. */
extern call_handler *const aggregation_handlers[];
extern call_handler *const output_handlers[];
extern call_handler *const subroutine_handlers[];

static inline union value call_function(struct runner *runner, const struct node *call)
{
	static call_handler *const *const subjects[] = {
		[SUBJECT_AGGREGATION] = aggregation_handlers,
		[SUBJECT_OUTPUT] = output_handlers,
		[SUBJECT_SUBROUTINE] = subroutine_handlers,
	};

	return subjects[call->function->subject][call->function->id](runner, call);
}

#endif
