/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The variables that a sample gives. */
#ifndef PROFCTL_D_BUILTIN_VARIABLE_H
#define PROFCTL_D_BUILTIN_VARIABLE_H

#include "d/node.h"

enum variable_id {
	VARIABLE_ARG0,
	VARIABLE_ARG1,
	VARIABLE_ARG2,
	VARIABLE_ARG3,
	VARIABLE_ARG4,
	VARIABLE_ARG5,
	VARIABLE_ARG6,
	VARIABLE_ARG7,
	VARIABLE_ARG8,
	VARIABLE_ARG9,
	VARIABLE_ARGUMENTS,
	VARIABLE_CALLER,
	VARIABLE_CGROUP,
	VARIABLE_CLASS,
	VARIABLE_CPU,
	VARIABLE_CPU_COUNT,
	VARIABLE_CPU_TIME,
	VARIABLE_EPID,
	VARIABLE_EXECNAME,
	VARIABLE_FREEBSD_PRIORITY,
	VARIABLE_GID,
	VARIABLE_HZ,
	VARIABLE_IDLE,
	VARIABLE_LINUX_PRIORITY,
	VARIABLE_PID,
	VARIABLE_PPID,
	VARIABLE_PROBE_FUNCTION,
	VARIABLE_PROBE_ID,
	VARIABLE_PROBE_MODULE,
	VARIABLE_PROBE_NAME,
	VARIABLE_PROBE_PROVIDER,
	VARIABLE_SOLARIS_PRIORITY,
	VARIABLE_STACK_DEPTH,
	VARIABLE_THREAD,
	VARIABLE_TID,
	VARIABLE_TIMESTAMP,
	VARIABLE_UID,
	VARIABLE_USER_CALLER,
	VARIABLE_USER_STACK_DEPTH,
	VARIABLE_WALL_TIME,
	VARIABLE_ZERO,
	VARIABLE_ZONE,
};

struct variable {
	const char *name;
	enum variable_id id;
	struct type type;
	unsigned int captures; /* enum capture */
	uint32_t frames;
};

struct checker;

/* A member is named "curthread->t_pri", and a kernel variable "`ncpus". NULL if unknown. */
const struct variable *builtin_variable(const char *name);

/* Whether it is a built-in that a script cannot replace with a variable of its own. */
bool builtin_is_reserved(const char *name);

/*
 * Types a NODE_VARIABLE and notes what it needs. Returns false if its text names no built-in.
 * Fails if it would read the kernel's memory.
 */
bool check_builtin_variable(struct checker *checker, struct node *node);

#endif
