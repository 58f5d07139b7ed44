/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * D's built-in variables and functions, as the compiler sees them. A new one takes an id here,
 * a row in builtin.c, and the code that run/ picks by that id.
 */
#ifndef PROFCTL_LANG_BUILTIN_H
#define PROFCTL_LANG_BUILTIN_H

#include "lang/node.h"

/* What a probe must capture, beyond what every sample has. */
enum capture {
	CAPTURE_NOTHING,
	CAPTURE_KERNEL_STACK, /* as many frames as the node's integer says */
	CAPTURE_USER_STACK, /* likewise */
	CAPTURE_USER_NAMES,
};

enum variable_id {
	VARIABLE_ARG0,
	VARIABLE_ARG1,
	VARIABLE_ARG2,
	VARIABLE_CPU,
	VARIABLE_EXECNAME,
	VARIABLE_PID,
	VARIABLE_TID,
	VARIABLE_TIMESTAMP,
};

struct variable {
	const char *name;
	enum variable_id id;
	struct type type;
};

enum function_id {
	FUNCTION_COUNT,
	FUNCTION_EXIT,
	FUNCTION_PRINTA,
	FUNCTION_PRINTF,
	FUNCTION_STACK,
	FUNCTION_USER_SYMBOL,
};

enum function_role {
	ROLE_VALUE, /* gives a value, and does nothing else */
	ROLE_ACTION, /* makes its clause record a line */
	ROLE_AGGREGATING,
};

struct checker;

struct function {
	const char *name;
	enum function_id id;
	enum function_role role;
	enum capture capture;
	struct type result;
	size_t required; /* how many arguments it must have */
	/*
	 * A letter for each argument: i integer, c integer constant, f string constant, v any
	 * value, x left to check(). A final * repeats the letter before it.
	 */
	const char *parameters;
	/* Both may be NULL. recheck() runs when every aggregation's keys are known. */
	void (*check)(struct checker *checker, struct node *call);
	void (*recheck)(struct checker *checker, struct node *call);
};

/* Each returns NULL for an unknown name. */
const struct variable *builtin_variable(const char *name);
const struct function *builtin_function(const char *name);

#endif
