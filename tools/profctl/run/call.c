// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "run/call.h"

#include "lang/builtin.h"
#include "run/print.h"
#include "run/tuple.h"

static const union value no_value;

static union value call_exit(struct runner *runner, const struct node *call)
{
	uint64_t status = evaluate(runner, call->operands[0]).integer;

	if (!runner->fault.what) {
		runner->exited = true;
		runner->status = (int)status;
	}
	return no_value;
}

static union value call_printa(struct runner *runner, const struct node *call)
{
	const struct aggregation *declared = call->operands[call->operand_count - 1]->aggregation;

	if (runner->fault.what)
		return no_value;
	if (!call->format)
		fputc('\n', runner->record.stream);
	print_aggregate(runner, runner->record.stream, &runner->aggregates[declared->index],
			call->format);
	return no_value;
}

static union value call_printf(struct runner *runner, const struct node *call)
{
	struct node *const *arguments = call->operands + 1;
	size_t start = tuple_push(runner, arguments, call->operand_count - 1);
	struct format_arguments values = { .words = runner->words + start, .nodes = arguments };

	print_formatted(runner, runner->record.stream, call->format, values);
	tuple_pop(runner, start);
	return no_value;
}

static union value call_stack(struct runner *runner, const struct node *call)
{
	(void)runner;
	return (union value){ .frames = call->integer };
}

static union value call_symbol(struct runner *runner, const struct node *call)
{
	return evaluate(runner, call->operands[0]);
}

static union value (*const functions[])(struct runner *, const struct node *) = {
	[FUNCTION_EXIT] = call_exit,	      [FUNCTION_PRINTA] = call_printa,
	[FUNCTION_PRINTF] = call_printf,      [FUNCTION_STACK] = call_stack,
	[FUNCTION_USER_SYMBOL] = call_symbol,
};

union value call_function(struct runner *runner, const struct node *call)
{
	return functions[call->function->id](runner, call);
}
