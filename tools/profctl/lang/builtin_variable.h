/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The variables that a sample gives. */
#ifndef PROFCTL_LANG_BUILTIN_VARIABLE_H
#define PROFCTL_LANG_BUILTIN_VARIABLE_H

#include "lang/node.h"

enum variable_id {
	VARIABLE_ARG0,
	VARIABLE_ARG1,
	VARIABLE_ARG2,
	VARIABLE_CPU,
	VARIABLE_EXECNAME,
	VARIABLE_IDLE,
	VARIABLE_PID,
	VARIABLE_TID,
	VARIABLE_TIMESTAMP,
};

struct variable {
	const char *name;
	enum variable_id id;
	struct type type;
};

struct checker;

/* A member is named "curthread->t_pri", and a kernel variable "`ncpus". NULL if unknown. */
const struct variable *builtin_variable(const char *name);

/* Types a NODE_VARIABLE and notes what it needs. Returns false if its text names no built-in. */
bool check_builtin_variable(struct checker *checker, struct node *node);

#endif
