// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "run/call.h"

#include "lang/builtin_subroutine.h"

static union value call_exit(struct runner *runner, const struct node *call)
{
	uint64_t status = evaluate(runner, call->operands[0]).integer;

	if (!runner->fault.what) {
		runner->exited = true;
		runner->status = (int)status;
	}
	return NO_VALUE;
}

call_handler *const subroutine_handlers[] = {
	[FUNCTION_EXIT] = call_exit,
};
