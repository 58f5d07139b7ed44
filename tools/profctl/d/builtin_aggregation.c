// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "d/builtin_aggregation.h"

#include "d/checker.h"

static void check_action(struct checker *checker, struct node *call)
{
	check_whole_aggregation(checker, call->operands[0], call->text);
}

#define AGGREGATING(id, least, letters) \
	SUBJECT_AGGREGATION, id, ROLE_AGGREGATING, .required = (least), .parameters = (letters)
#define ACTION(id, least, letters) \
	SUBJECT_AGGREGATION, id, ROLE_ACTION, .required = (least), .parameters = (letters)

const struct function aggregation_functions[] = {
	{ "avg", AGGREGATING(FUNCTION_AVG, 1, "i") },
	{ "count", AGGREGATING(FUNCTION_COUNT, 0, "") },
	{ "llquantize", AGGREGATING(FUNCTION_LLQUANTIZE, 5, "icccci") },
	{ "lquantize", AGGREGATING(FUNCTION_LQUANTIZE, 3, "iccci") },
	{ "max", AGGREGATING(FUNCTION_MAX, 1, "i") },
	{ "min", AGGREGATING(FUNCTION_MIN, 1, "i") },
	{ "quantize", AGGREGATING(FUNCTION_QUANTIZE, 1, "ii") },
	{ "stddev", AGGREGATING(FUNCTION_STDDEV, 1, "i") },
	{ "sum", AGGREGATING(FUNCTION_SUM, 1, "i") },

	{ "clear", ACTION(FUNCTION_CLEAR, 1, "x"), .check = check_action },
	{ "denormalize", ACTION(FUNCTION_DENORMALIZE, 1, "x"), .check = check_action },
	{ "normalize", ACTION(FUNCTION_NORMALIZE, 2, "xi"), .check = check_action },
	{ "printa", ACTION(FUNCTION_PRINTA, 1, "x*"), .check = check_printa,
	  .recheck = recheck_printa },
	{ "trunc", ACTION(FUNCTION_TRUNC, 1, "xi"), .check = check_action },
	{ NULL },
};
