/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The functions that update aggregations, and the actions on them. */
#ifndef PROFCTL_LANG_BUILTIN_AGGREGATION_H
#define PROFCTL_LANG_BUILTIN_AGGREGATION_H

enum aggregation_id {
	FUNCTION_COUNT,
	FUNCTION_PRINTA,
};

#endif
