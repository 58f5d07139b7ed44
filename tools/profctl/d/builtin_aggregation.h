/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The functions that update aggregations, and the actions on them. */
#ifndef PROFCTL_D_BUILTIN_AGGREGATION_H
#define PROFCTL_D_BUILTIN_AGGREGATION_H

#define MAX_JOINED 64 /* aggregations in one printa() */

enum aggregation_id {
	FUNCTION_COUNT,
	FUNCTION_SUM,
	FUNCTION_AVG,
	FUNCTION_MIN,
	FUNCTION_MAX,
	FUNCTION_STDDEV,
	FUNCTION_QUANTIZE,
	FUNCTION_LQUANTIZE,
	FUNCTION_LLQUANTIZE,
	FUNCTION_PRINTA,
	FUNCTION_CLEAR,
	FUNCTION_TRUNC,
	FUNCTION_NORMALIZE,
	FUNCTION_DENORMALIZE,
};

struct aggregation;
struct compiler;
struct node;

/* Gives a histogram the scale that this call of its function describes, or compares the two. */
void check_scale(struct compiler *compiler, struct aggregation *aggregation,
		 const struct node *call);

#endif
