// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "run/call.h"

#include "lang/builtin_output.h"
#include "run/print.h"

static union value call_printf(struct runner *runner, const struct node *call)
{
	struct node *const *arguments = call->operands + 1;
	size_t start = tuple_push(runner, arguments, call->operand_count - 1);
	struct format_arguments values = { .words = runner->words + start, .nodes = arguments };

	print_formatted(runner, runner->record.stream, call->format, values);
	tuple_pop(runner, start);
	return NO_VALUE;
}

static union value call_trace(struct runner *runner, const struct node *call)
{
	size_t start = tuple_push(runner, call->operands, 1);
	const uint64_t *words = runner->words + start;

	print_traced(runner, runner->record.stream, tuple_next(&words, call->operands[0]->type));
	tuple_pop(runner, start);
	return NO_VALUE;
}

static union value call_stack(struct runner *runner, const struct node *call)
{
	(void)runner;
	return (union value){ .frames = call->frames };
}

static union value call_symbol(struct runner *runner, const struct node *call)
{
	return evaluate(runner, call->operands[0]);
}

call_handler *const output_handlers[] = {
	[FUNCTION_PRINTF] = call_printf,
	[FUNCTION_STACK] = call_stack,
	[FUNCTION_TRACE] = call_trace,
	[FUNCTION_USER_SYMBOL] = call_symbol,
};
