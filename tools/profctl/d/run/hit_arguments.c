// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "d/run/hit_arguments.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/text.h"
#include "d/run/strings.h"
#include "d/user_probes.h"

static void raise_invalid_address(struct runner *runner, const struct node *node, uint64_t address)
{
	if (runner->fault.what)
		return;
	snprintf(runner->fault_text, sizeof(runner->fault_text), FAULT_ADDRESS " (0x%" PRIx64 ")",
		 address);
	runner->fault = (struct fault){ runner->fault_text, node, address };
}

static void raise_unsupported(struct runner *runner, const struct node *node, unsigned int index,
			      const char *why)
{
	int used;

	if (runner->fault.what)
		return;
	used = snprintf(runner->fault_text, sizeof(runner->fault_text),
			"cannot read arg%u: ", index);
	text_escape_into(runner->fault_text + used, sizeof(runner->fault_text) - used, why);
	raise_fault(runner, node, runner->fault_text);
}

static const struct hit_argument *argument_at(const struct runner *runner, unsigned int index)
{
	static const struct hit_argument zero;
	const struct hit *hit = runner->event->sample.hit;

	return hit && index < hit->argument_count ? &hit->arguments[index] : &zero;
}

uint64_t hit_argument(struct runner *runner, const struct node *node, unsigned int index)
{
	const struct hit_argument *argument = argument_at(runner, index);

	if (argument->unsupported)
		raise_unsupported(runner, node, index, argument->unsupported);
	else if (argument->faulted)
		raise_invalid_address(runner, node, argument->value);
	else
		return argument->value;
	return 0;
}

union value call_copyinstr(struct runner *runner, const struct node *call)
{
	const struct hit_string *string =
		&argument_at(runner, user_probes_argument(call->operands[0]))->string;
	uint64_t address = evaluate(runner, call->operands[0]).integer;
	uint64_t limit =
		call->operand_count > 1 ? evaluate(runner, call->operands[1]).integer : UINT64_MAX;
	size_t length = MIN(string->length, limit);
	char text[DTP_MAX_STRING_BYTES + 1];

	if (length < limit && (!string->bytes || string->faulted))
		raise_invalid_address(runner, call, address + length);
	length = MIN(length, DTP_MAX_STRING_BYTES);
	*(char *)mempcpy(text, string->bytes ?: "", length) = '\0';
	return string_from_outside(runner, call, text);
}
