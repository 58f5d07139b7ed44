// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "lang/builtin_aggregation.h"

#include "lang/checker.h"

const struct function aggregation_functions[] = {
	{ "count", SUBJECT_AGGREGATION, FUNCTION_COUNT, ROLE_AGGREGATING, .parameters = "" },
	{ "printa", SUBJECT_AGGREGATION, FUNCTION_PRINTA, ROLE_ACTION, .required = 1,
	  .parameters = "x*", .check = check_printa, .recheck = recheck_printa },
	{ NULL },
};
