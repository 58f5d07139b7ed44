// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "d/run/call.h"

#include "d/builtin_output.h"
#include "d/run/print.h"

static void limit_record(struct runner *runner, const struct node *call)
{
	if (buffer_length(&runner->record) > MAX_RECORD_BYTES)
		raise_fault(runner, call, "too much output from one clause");
}

static union value call_printf(struct runner *runner, const struct node *call)
{
	struct node *const *arguments = call->operands + 1;
	size_t start = tuple_push(runner, arguments, call->operand_count - 1);
	struct format_arguments values = { .words = runner->words + start, .nodes = arguments };

	print_formatted(runner, runner->record.stream, call->format, values);
	tuple_pop(runner, start);
	limit_record(runner, call);
	return NO_VALUE;
}

static union value call_trace(struct runner *runner, const struct node *call)
{
	size_t start = tuple_push(runner, call->operands, 1);
	const uint64_t *words = runner->words + start;
	struct item item = tuple_next(&words, call->operands[0]->type);

	if (call->function->id == FUNCTION_PRINT)
		print_typed(runner, runner->record.stream, item);
	else
		print_traced(runner, runner->record.stream, item);
	tuple_pop(runner, start);
	limit_record(runner, call);
	return NO_VALUE;
}

static union value call_setopt(struct runner *runner, const struct node *call)
{
	agenda_add(runner, call, 0);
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
	[FUNCTION_PRINT] = call_trace,	 [FUNCTION_PRINTF] = call_printf,
	[FUNCTION_STACK] = call_stack,	 [FUNCTION_TRACE] = call_trace,
	[FUNCTION_SYMBOL] = call_symbol, [FUNCTION_SETOPT] = call_setopt,
};
