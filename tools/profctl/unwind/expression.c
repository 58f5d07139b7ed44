// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "unwind/expression.h"

#include <dwarf.h>

#define MAX_DEPTH 16
#define BRANCH_BYTES 3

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

static uint64_t load(struct machine *machine, uint64_t address, uint64_t bytes)
{
	uint64_t word = 0;

	machine->failed |= !bytes || bytes > WORD || !cursor_read(machine->cursor, address, &word);
	return bytes < WORD ? word & ((UINT64_C(1) << 8 * bytes) - 1) : word;
}

static uint64_t magnitude(uint64_t value)
{
	return (int64_t)value < 0 ? -value : value;
}

/* DWARF's division has a sign, and its modulus has none. */
static uint64_t divide(struct machine *machine, uint8_t atom, uint64_t left, uint64_t right)
{
	uint64_t quotient;

	if (!right) {
		machine->failed = true;
		return 0;
	}
	if (atom == DW_OP_mod)
		return left % right;
	quotient = magnitude(left) / magnitude(right);
	return (int64_t)(left ^ right) < 0 ? -quotient : quotient;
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
	case DW_OP_shra:
		return (int64_t)left >> (right < 64 ? right : 63);
	case DW_OP_div:
	case DW_OP_mod:
		return divide(machine, atom, left, right);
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
	case DW_OP_pick:
		return peek(machine, op->number);
	case DW_OP_deref:
		return load(machine, pop(machine), WORD);
	case DW_OP_deref_size:
		return load(machine, pop(machine), op->number);
	case DW_OP_abs:
		return magnitude(pop(machine));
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

/* Moves the top of the stack down, under so many others. */
static void sink(struct machine *machine, size_t others)
{
	uint64_t top = peek(machine, 0), *place;

	peek(machine, others);
	if (machine->failed)
		return;
	place = &machine->stack[machine->depth - 1 - others];
	memmove(place + 1, place, others * sizeof(*place));
	*place = top;
}

/*
 * The distance is in bytes. libdw does not say where the last operation ends, so a target past its
 * start is taken for the end.
 */
static size_t jump(struct machine *machine, const struct expression *expression, size_t from)
{
	const Dwarf_Op *ops = expression->ops;
	uint64_t target = ops[from].offset + BRANCH_BYTES + ops[from].number;
	size_t to = from + 1;

	while (to < expression->count && ops[to].offset < target)
		to++;
	machine->failed |= (int64_t)ops[from].number < 0 ||
			   (to < expression->count && ops[to].offset != target);
	return to;
}

/* Returns the place of the next operation. */
static size_t run(struct machine *machine, const struct expression *expression, size_t at)
{
	const Dwarf_Op *op = &expression->ops[at];

	if (op->atom == DW_OP_skip || (op->atom == DW_OP_bra && pop(machine)))
		return jump(machine, expression, at);
	if (op->atom == DW_OP_drop)
		pop(machine);
	else if (op->atom == DW_OP_swap || op->atom == DW_OP_rot)
		sink(machine, op->atom == DW_OP_swap ? 1 : 2);
	else if (op->atom != DW_OP_nop && op->atom != DW_OP_stack_value && op->atom != DW_OP_bra)
		push(machine, operate(machine, op));
	return at + 1;
}

bool expression_evaluate(const struct expression *expression, struct cursor *cursor, uint64_t cfa,
			 uint64_t *result)
{
	struct machine machine = { .cursor = cursor, .cfa = cfa };

	for (size_t at = 0; at < expression->count && !machine.failed;)
		at = run(&machine, expression, at);
	*result = pop(&machine);
	return !machine.failed;
}

bool expression_is_value(const struct expression *expression)
{
	uint8_t last = expression->ops[expression->count - 1].atom;

	return last == DW_OP_stack_value || last == DW_OP_regx;
}
