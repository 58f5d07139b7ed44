// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Calls, against the signatures in the table of functions. */
#include "d/checker.h"

#include <string.h>

#include "d/unsupported.h"

#define MAX_RESERVED_BYTES (256 << 20)

static void resolve(struct checker *checker, struct node *call)
{
	call->function = builtin_function(call->text);
	if (call->function)
		return;
	unsupported_builtin(checker->compiler, call->at, call->text);
	compile_fail(checker->compiler, call->at, "unknown function '%s'", call->text);
}

static void check_argument_count(struct checker *checker, const struct node *call)
{
	const struct function *function = call->function;
	size_t most = strchr(function->parameters, '*') ? SIZE_MAX : strlen(function->parameters);
	bool too_few = call->operand_count < function->required;
	size_t bound = too_few ? function->required : most;
	const char *qualifier = too_few ? "at least " : "at most ";

	if (too_few || call->operand_count > most)
		compile_fail(checker->compiler, call->at, "%s() takes %s%zu argument%s, not %zu",
			     call->text, function->required == most ? "" : qualifier, bound,
			     bound == 1 ? "" : "s", call->operand_count);
}

static void check_argument(struct checker *checker, struct node *node, char parameter,
			   const char *function)
{
	/* A format is no value, so strsize does not cut it. */
	if (parameter == 'f' && node->kind == NODE_STRING)
		node->type.kind = TYPE_STRING;
	else if (parameter == 'i')
		check_integer(checker, node, function);
	else if (parameter != 'x')
		check_value(checker, node, function);
	if (parameter == 's')
		null_to_string(node);
	if (parameter == 'c' && node->kind != NODE_INTEGER)
		compile_fail(checker->compiler, node->at, "'%s' needs an integer constant",
			     function);
	if (parameter == 's' && node->type.kind != TYPE_STRING)
		compile_fail(checker->compiler, node->at, "'%s' needs a string, not %s", function,
			     type_name(node->type));
	if (parameter == 'f' && node->kind != NODE_STRING)
		compile_fail(checker->compiler, node->at, "'%s' needs a string constant", function);
}

static void check_signature(struct checker *checker, struct node *call)
{
	const char *parameter = call->function->parameters;

	check_argument_count(checker, call);
	for (size_t i = 0; i < call->operand_count; i++) {
		check_argument(checker, call->operands[i], *parameter, call->text);
		parameter += parameter[1] != '*';
	}
	call->type = call->function->result;
	call->captures = call->function->captures;
	if (call->type.kind == TYPE_STRING)
		reserve_string(checker, call);
	if (call->function->check)
		call->function->check(checker, call);
}

void check_call(struct checker *checker, struct node *call)
{
	resolve(checker, call);
	if (call->function->role == ROLE_AGGREGATING)
		compile_fail(checker->compiler, call->at,
			     "%s() must be assigned to an aggregation, as in @ = %s()", call->text,
			     call->text);
	check_signature(checker, call);
	if (call->function->role == ROLE_ACTION) {
		call->has_effects = true;
		checker->clause->records = true;
	}
}

void check_aggregating_call(struct checker *checker, struct node *call)
{
	if (call->kind == NODE_CALL)
		resolve(checker, call);
	if (call->kind != NODE_CALL || call->function->role != ROLE_AGGREGATING)
		compile_fail(checker->compiler, call->at,
			     "expected an aggregating function, such as count()");
	check_signature(checker, call);
}

void reserve_bytes(struct checker *checker, struct location at, uint64_t bytes)
{
	checker->reserved_bytes += bytes;
	if (checker->reserved_bytes > MAX_RESERVED_BYTES)
		compile_fail(checker->compiler, at,
			     "the program's strings and arrays need over %d MB; lower strsize",
			     MAX_RESERVED_BYTES >> 20);
}

void reserve_string(struct checker *checker, struct node *node)
{
	uint64_t size = checker->compiler->program->options.strsize;

	reserve_bytes(checker, node->at, size);
	node->scratch = arena_alloc(checker->compiler->arena, size);
}
