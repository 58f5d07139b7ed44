// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "unwind/expression.h"

#include <dwarf.h>

#define MAX_DEPTH 16

struct machine {
	struct cursor *cursor;
	uint64_t cfa;
	uint64_t stack[MAX_DEPTH];
	size_t depth;
	bool failed;
};

static void push(struct machine *machine, uint64_t value)
{
	if (machine->depth == MAX_DEPTH)
		machine->failed = true;
	else
		machine->stack[machine->depth++] = value;
}

static uint64_t peek(struct machine *machine, uint64_t below)
{
	if (below < machine->depth)
		return machine->stack[machine->depth - 1 - below];
	machine->failed = true;
	return 0;
}

static uint64_t pop(struct machine *machine)
{
	uint64_t value = peek(machine, 0);

	machine->depth -= machine->depth > 0;
	return value;
}

static uint64_t register_value(struct machine *machine, uint64_t reg)
{
	if (cursor_knows(machine->cursor, reg))
		return machine->cursor->regs[reg];
	machine->failed |= !ARCH_IS_X86 || reg != ARCH_RETURN;
	return machine->cursor->pc;
}

static uint64_t load(struct machine *machine, uint64_t address)
{
	uint64_t word = 0;

	machine->failed |= !cursor_read(machine->cursor, address, &word);
	return word;
}

static uint64_t compare(struct machine *machine, uint8_t atom, int64_t left, int64_t right)
{
	switch (atom) {
	case DW_OP_eq:
		return left == right;
	case DW_OP_ne:
		return left != right;
	case DW_OP_lt:
		return left < right;
	case DW_OP_le:
		return left <= right;
	case DW_OP_gt:
		return left > right;
	case DW_OP_ge:
		return left >= right;
	default:
		machine->failed = true;
		return 0;
	}
}

static uint64_t combine(struct machine *machine, uint8_t atom)
{
	uint64_t right = pop(machine), left = pop(machine);

	switch (atom) {
	case DW_OP_plus:
		return left + right;
	case DW_OP_minus:
		return left - right;
	case DW_OP_mul:
		return left * right;
	case DW_OP_and:
		return left & right;
	case DW_OP_or:
		return left | right;
	case DW_OP_xor:
		return left ^ right;
	case DW_OP_shl:
		return right < 64 ? left << right : 0;
	case DW_OP_shr:
		return right < 64 ? left >> right : 0;
	default:
		return compare(machine, atom, left, right);
	}
}

/* Takes the operands off the stack, and returns what goes on it. */
static uint64_t operate(struct machine *machine, const Dwarf_Op *op)
{
	switch (op->atom) {
	case DW_OP_lit0 ... DW_OP_lit31:
		return op->atom - DW_OP_lit0;
	case DW_OP_const1u ... DW_OP_consts:
		return op->number;
	case DW_OP_breg0 ... DW_OP_breg31:
		return register_value(machine, op->atom - DW_OP_breg0) + op->number;
	case DW_OP_bregx:
		return register_value(machine, op->number) + op->number2;
	case DW_OP_regx:
		return register_value(machine, op->number);
	case DW_OP_call_frame_cfa:
		return machine->cfa;
	case DW_OP_dup:
		return peek(machine, 0);
	case DW_OP_over:
		return peek(machine, 1);
	case DW_OP_deref:
		return load(machine, pop(machine));
	case DW_OP_plus_uconst:
		return pop(machine) + op->number;
	case DW_OP_neg:
		return -pop(machine);
	case DW_OP_not:
		return ~pop(machine);
	default:
		return combine(machine, op->atom);
	}
}

bool expression_evaluate(const struct expression *expression, struct cursor *cursor, uint64_t cfa,
			 uint64_t *result)
{
	struct machine machine = { .cursor = cursor, .cfa = cfa };

	for (size_t i = 0; i < expression->count && !machine.failed; i++) {
		const Dwarf_Op *op = &expression->ops[i];

		if (op->atom == DW_OP_drop)
			pop(&machine);
		else if (op->atom != DW_OP_nop && op->atom != DW_OP_stack_value)
			push(&machine, operate(&machine, op));
	}
	*result = pop(&machine);
	return !machine.failed;
}

bool expression_is_value(const struct expression *expression)
{
	uint8_t last = expression->ops[expression->count - 1].atom;

	return last == DW_OP_stack_value || last == DW_OP_regx;
}

/* libdw starts each register's expression by pushing the CFA. */
bool expression_is_at_fp(const struct expression *expression)
{
	return expression->count == 2 && expression->ops[1].atom == DW_OP_breg0 + ARCH_FP;
}
