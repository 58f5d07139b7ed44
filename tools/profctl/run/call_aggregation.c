// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "run/call.h"

#include "lang/builtin_aggregation.h"
#include "run/print.h"

static union value call_printa(struct runner *runner, const struct node *call)
{
	const struct aggregation *declared = call->operands[call->operand_count - 1]->aggregation;

	if (runner->fault.what)
		return NO_VALUE;
	if (!call->format)
		fputc('\n', runner->record.stream);
	print_aggregate(runner, runner->record.stream, &runner->aggregates[declared->index],
			call->format);
	return NO_VALUE;
}

call_handler *const aggregation_handlers[] = {
	[FUNCTION_PRINTA] = call_printa,
};
