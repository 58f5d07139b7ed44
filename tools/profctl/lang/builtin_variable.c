// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "lang/builtin_variable.h"

#include <string.h>

#include "base/memory.h"
#include "lang/checker.h"

static const struct variable variables[] = {
	{ "arg0", VARIABLE_ARG0, SIGNED_TYPE(8) },
	{ "arg1", VARIABLE_ARG1, SIGNED_TYPE(8) },
	{ "arg2", VARIABLE_ARG2, SIGNED_TYPE(8) },
	{ "cpu", VARIABLE_CPU, SIGNED_TYPE(4) },
	{ "execname", VARIABLE_EXECNAME, STRING_TYPE },
	{ "idle", VARIABLE_IDLE, SIGNED_TYPE(4) },
	{ "pid", VARIABLE_PID, SIGNED_TYPE(4) },
	{ "tid", VARIABLE_TID, SIGNED_TYPE(4) },
	{ "timestamp", VARIABLE_TIMESTAMP, UNSIGNED_TYPE(8) },
};

const struct variable *builtin_variable(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(variables); i++)
		if (strcmp(variables[i].name, name) == 0)
			return &variables[i];
	return NULL;
}

bool check_builtin_variable(struct checker *checker, struct node *node)
{
	node->variable = builtin_variable(node->text);
	if (!node->variable)
		return false;
	node->type = node->variable->type;
	if (node->type.kind == TYPE_STRING)
		reserve_string(checker, node);
	return true;
}
