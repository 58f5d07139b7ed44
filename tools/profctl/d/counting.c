// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "d/counting.h"

#include "d/builtin.h"
#include "d/builtin_aggregation.h"
#include "d/builtin_subroutine.h"

/* A timer's arg2 is its lateness. */
static bool is_steady_variable(enum variable_id id)
{
	switch (id) {
	case VARIABLE_CALLER:
	case VARIABLE_EXECNAME:
	case VARIABLE_IDLE:
	case VARIABLE_PID:
	case VARIABLE_PROBE_FUNCTION:
	case VARIABLE_PROBE_MODULE:
	case VARIABLE_PROBE_NAME:
	case VARIABLE_PROBE_PROVIDER:
	case VARIABLE_TID:
	case VARIABLE_USER_CALLER:
		return true;
	default:
		return id <= VARIABLE_ARG9 && id != VARIABLE_ARG2;
	}
}

static bool is_steady_function(const struct function *function)
{
	switch (function->subject) {
	case SUBJECT_AGGREGATION:
		return function->id == FUNCTION_COUNT;
	case SUBJECT_OUTPUT:
		return function->role == ROLE_VALUE;
	default:
		return function->id == FUNCTION_COPYINSTR;
	}
}

static bool is_steady(const struct node *node)
{
	switch (node->kind) {
	case NODE_VARIABLE:
		return is_steady_variable(node->variable->id);
	case NODE_CALL:
		return is_steady_function(node->function);
	case NODE_INTEGER:
	case NODE_STRING:
	case NODE_AGGREGATION:
	case NODE_AGGREGATE:
	case NODE_CAST:
	case NODE_NOT:
	case NODE_BINARY:
	case NODE_AND:
	case NODE_OR:
	case NODE_CONDITIONAL:
	case NODE_COMPARE_STRINGS:
		return true;
	default:
		return false;
	}
}

static void check(struct node *node, void *steady)
{
	*(bool *)steady &= is_steady(node);
}

bool clause_only_counts(const struct clause *clause)
{
	bool steady = !clause->records;

	clause_visit(clause, check, &steady);
	return steady;
}
