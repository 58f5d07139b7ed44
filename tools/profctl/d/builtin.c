// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "d/builtin.h"

#include <string.h>

#include "base/memory.h"

const struct function *builtin_function(const char *name)
{
	const struct function *const tables[] = { aggregation_functions, output_functions,
						  subroutines };

	for (size_t i = 0; i < ARRAY_SIZE(tables); i++)
		for (const struct function *function = tables[i]; function->name; function++)
			if (strcmp(function->name, name) == 0)
				return function;
	return NULL;
}
