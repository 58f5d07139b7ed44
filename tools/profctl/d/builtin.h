/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * D's built-in variables and functions, as the compiler sees them. Each subject has a table in
 * lang/builtin_SUBJECT.c, and the code for its ids in run/.
 */
#ifndef PROFCTL_D_BUILTIN_H
#define PROFCTL_D_BUILTIN_H

#include "d/builtin_variable.h"
#include "d/node.h"

enum function_subject {
	SUBJECT_AGGREGATION,
	SUBJECT_OUTPUT,
	SUBJECT_SUBROUTINE,
};

enum function_role {
	ROLE_VALUE, /* gives a value */
	ROLE_ACTION, /* makes its clause record a line */
	ROLE_AGGREGATING,
};

struct checker;

struct function {
	const char *name;
	enum function_subject subject;
	int id; /* within its subject */
	enum function_role role;
	unsigned int captures; /* enum capture */
	struct type result;
	size_t required; /* how many arguments it must have */
	/*
	 * A letter for each argument: i integer, c integer constant, s string, f string constant,
	 * v any value, x left to check(). A final * repeats the letter before it.
	 */
	const char *parameters;
	/* Both may be NULL. recheck() runs when every aggregation's keys are known. */
	void (*check)(struct checker *checker, struct node *call);
	void (*recheck)(struct checker *checker, struct node *call);
};

/* Each ends with an entry that has no name. */
extern const struct function aggregation_functions[], output_functions[], subroutines[];

/* Returns NULL for an unknown name. */
const struct function *builtin_function(const char *name);

#endif
