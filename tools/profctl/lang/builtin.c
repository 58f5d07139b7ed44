// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "lang/builtin.h"

#include <string.h>

#include "base/memory.h"
#include "lang/checker.h"

static const struct variable variables[] = {
	{ "arg0", VARIABLE_ARG0, SIGNED_TYPE(8) },
	{ "arg1", VARIABLE_ARG1, SIGNED_TYPE(8) },
	{ "arg2", VARIABLE_ARG2, SIGNED_TYPE(8) },
	{ "cpu", VARIABLE_CPU, SIGNED_TYPE(4) },
	{ "execname", VARIABLE_EXECNAME, UNTRUSTED_STRING_TYPE },
	{ "pid", VARIABLE_PID, SIGNED_TYPE(4) },
	{ "tid", VARIABLE_TID, SIGNED_TYPE(4) },
	{ "timestamp", VARIABLE_TIMESTAMP, UNSIGNED_TYPE(8) },
};

#define USER_SYMBOL(grain) \
	FUNCTION_USER_SYMBOL, ROLE_VALUE, CAPTURE_USER_NAMES, USER_SYMBOL_TYPE(grain), \
		.required = 1, .parameters = "i"

static const struct function functions[] = {
	{ "count", FUNCTION_COUNT, ROLE_AGGREGATING, .parameters = "" },
	{ "exit", FUNCTION_EXIT, ROLE_ACTION, .required = 1, .parameters = "i" },
	{ "jstack", FUNCTION_STACK, ROLE_VALUE, CAPTURE_USER_STACK, .result = { TYPE_USER_STACK },
	  .parameters = "cc", .check = check_jstack },
	{ "printa", FUNCTION_PRINTA, ROLE_ACTION, .required = 1, .parameters = "x*",
	  .check = check_printa, .recheck = recheck_printa },
	{ "printf", FUNCTION_PRINTF, ROLE_ACTION, .required = 1, .parameters = "fv*",
	  .check = check_printf },
	{ "stack", FUNCTION_STACK, ROLE_VALUE, CAPTURE_KERNEL_STACK, .result = { TYPE_STACK },
	  .parameters = "c", .check = check_stack },
	{ "uaddr", USER_SYMBOL(GRAIN_ADDRESS) },
	{ "ufunc", USER_SYMBOL(GRAIN_FUNCTION) },
	{ "umod", USER_SYMBOL(GRAIN_MODULE) },
	{ "ustack", FUNCTION_STACK, ROLE_VALUE, CAPTURE_USER_STACK, .result = { TYPE_USER_STACK },
	  .parameters = "cc", .check = check_ustack },
	{ "usym", USER_SYMBOL(GRAIN_FUNCTION) },
};

const struct variable *builtin_variable(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(variables); i++)
		if (strcmp(variables[i].name, name) == 0)
			return &variables[i];
	return NULL;
}

const struct function *builtin_function(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(functions); i++)
		if (strcmp(functions[i].name, name) == 0)
			return &functions[i];
	return NULL;
}
