// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "d/run/call.h"

#include "d/builtin_aggregation.h"

static union value call_plain(struct runner *runner, const struct node *call)
{
	agenda_add(runner, call, 0);
	return NO_VALUE;
}

static union value call_trunc(struct runner *runner, const struct node *call)
{
	agenda_add(runner, call,
		   call->operand_count > 1 ? evaluate(runner, call->operands[1]).integer : 0);
	return NO_VALUE;
}

static union value call_normalize(struct runner *runner, const struct node *call)
{
	int64_t normal = evaluate(runner, call->operands[1]).integer;

	if (normal)
		agenda_add(runner, call, normal);
	else
		raise_fault(runner, call, "divide-by-zero");
	return NO_VALUE;
}

static union value call_denormalize(struct runner *runner, const struct node *call)
{
	agenda_add(runner, call, 1);
	return NO_VALUE;
}

call_handler *const aggregation_handlers[] = {
	[FUNCTION_PRINTA] = call_plain,
	[FUNCTION_CLEAR] = call_plain,
	[FUNCTION_TRUNC] = call_trunc,
	[FUNCTION_NORMALIZE] = call_normalize,
	[FUNCTION_DENORMALIZE] = call_denormalize,
};
