// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "d/run/evaluate.h"

#include <string.h>

#include "d/builtin.h"
#include "d/run/aggregate.h"
#include "d/run/call.h"
#include "d/run/variables.h"

static union value operand(struct runner *runner, const struct node *node, size_t index)
{
	return evaluate(runner, node->operands[index]);
}

uint64_t apply_operator(struct runner *runner, const struct node *node, uint64_t left,
			uint64_t right)
{
	if (right || !operator_divides(node->op))
		return operator_apply(node->op, node->operand_type.is_signed, left, right);
	raise_fault(runner, node, "divide-by-zero");
	return 0;
}

static uint64_t apply_binary(struct runner *runner, const struct node *node)
{
	uint64_t left = operand(runner, node, 0).integer;

	return apply_operator(runner, node, left, operand(runner, node, 1).integer);
}

static uint64_t cast(struct runner *runner, const struct node *node)
{
	uint64_t value = operand(runner, node, 0).integer;

	return node->keeps_value ? value : type_wrap(node->type, value);
}

static uint64_t bounded_index(struct runner *runner, const struct node *node)
{
	uint64_t index = operand(runner, node, 0).integer;

	if (index < node->integer)
		return index;
	raise_fault(runner, node, "index out of bounds");
	return 0;
}

static uint64_t character(struct runner *runner, const struct node *node)
{
	const char *string = operand(runner, node, 0).string;
	uint64_t index = operand(runner, node, 1).integer;

	return type_wrap(node->type, (unsigned char)string[strnlen(string, index)]);
}

static bool compare_strings(struct runner *runner, const struct node *node)
{
	const char *left = operand(runner, node, 0).string;
	const char *right = operand(runner, node, 1).string;

	return operator_compare_strings(node->op, left, right);
}

union value evaluate(struct runner *runner, const struct node *node)
{
	switch (node->kind) {
	case NODE_INTEGER:
		return integer(node->integer);
	case NODE_STRING:
		return (union value){ .string = node->text };
	case NODE_VARIABLE:
		return read_variable(runner, node);
	case NODE_CALL:
		return call_function(runner, node);
	case NODE_CAST:
		return integer(cast(runner, node));
	case NODE_NOT:
		return integer(!operand(runner, node, 0).integer);
	case NODE_BINARY:
		return integer(apply_binary(runner, node));
	case NODE_COMPARE_STRINGS:
		return integer(compare_strings(runner, node));
	case NODE_AND:
		return integer(operand(runner, node, 0).integer &&
			       operand(runner, node, 1).integer);
	case NODE_OR:
		return integer(operand(runner, node, 0).integer ||
			       operand(runner, node, 1).integer);
	case NODE_CONDITIONAL:
		return operand(runner, node, operand(runner, node, 0).integer ? 1 : 2);
	case NODE_SEQUENCE:
		operand(runner, node, 0);
		return operand(runner, node, 1);
	case NODE_AGGREGATE:
		aggregate_update(runner, node);
		return integer(0);
	case NODE_LOAD:
		return storage_load(runner, node);
	case NODE_STORE:
		return storage_store(runner, node);
	case NODE_UPDATE:
		return storage_update(runner, node);
	case NODE_INDEX:
		return integer(character(runner, node));
	case NODE_BOUNDED:
		return integer(bounded_index(runner, node));
	case NODE_THREAD_ID:
		return integer(thread_id(runner->event));
	case NODE_THREAD_START:
		return integer(thread_start(&runner->storage.threads, runner->event));
	case NODE_IF:
	case NODE_BLOCK:
	case NODE_AGGREGATION:
	case NODE_ASSIGN:
	case NODE_SIZEOF:
		break;
	}
	__builtin_unreachable();
}
