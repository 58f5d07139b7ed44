// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "unwind/expression.h"

#include <dwarf.h>

#include "binary/cfi/reader.h"

#define MAX_DEPTH 16

struct machine {
	struct cursor *cursor;
	struct reader code;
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

static uint64_t operand_register(struct machine *machine, uint64_t number)
{
	return register_value(machine,
			      cursor_is_i386(machine->cursor) ? i386_register(number) : number);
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
static uint64_t divide(struct machine *machine, uint8_t op, uint64_t left, uint64_t right)
{
	uint64_t quotient;

	if (!right) {
		machine->failed = true;
		return 0;
	}
	if (op == DW_OP_mod)
		return left % right;
	quotient = magnitude(left) / magnitude(right);
	return (int64_t)(left ^ right) < 0 ? -quotient : quotient;
}

static uint64_t compare(struct machine *machine, uint8_t op, int64_t left, int64_t right)
{
	switch (op) {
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

static uint64_t combine(struct machine *machine, uint8_t op)
{
	uint64_t right = pop(machine), left = pop(machine);

	switch (op) {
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
		return divide(machine, op, left, right);
	default:
		return compare(machine, op, left, right);
	}
}

/* Takes the operands off the stack, and returns what goes on it. */
static uint64_t operate(struct machine *machine, uint8_t op)
{
	struct reader *code = &machine->code;
	uint64_t base;

	switch (op) {
	case DW_OP_lit0 ... DW_OP_lit31:
		return op - DW_OP_lit0;
	case DW_OP_const1u:
	case DW_OP_const2u:
	case DW_OP_const4u:
	case DW_OP_const8u:
		return read_unsigned(code, 1U << (op - DW_OP_const1u) / 2);
	case DW_OP_const1s:
	case DW_OP_const2s:
	case DW_OP_const4s:
	case DW_OP_const8s:
		return read_signed(code, 1U << (op - DW_OP_const1s) / 2);
	case DW_OP_constu:
		return read_uleb128(code);
	case DW_OP_consts:
		return read_sleb128(code);
	case DW_OP_breg0 ... DW_OP_breg31:
		return operand_register(machine, op - DW_OP_breg0) + read_sleb128(code);
	case DW_OP_bregx:
		base = operand_register(machine, read_uleb128(code));
		return base + read_sleb128(code);
	case DW_OP_dup:
		return peek(machine, 0);
	case DW_OP_over:
		return peek(machine, 1);
	case DW_OP_pick:
		return peek(machine, read_unsigned(code, 1));
	case DW_OP_deref:
		return load(machine, pop(machine), machine->cursor->word);
	case DW_OP_deref_size:
		return load(machine, pop(machine), read_unsigned(code, 1));
	case DW_OP_abs:
		return magnitude(pop(machine));
	case DW_OP_plus_uconst:
		return pop(machine) + read_uleb128(code);
	case DW_OP_neg:
		return -pop(machine);
	case DW_OP_not:
		return ~pop(machine);
	default:
		return combine(machine, op);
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

/* A branch backwards fails, as one past the end does. So every expression ends. */
static void branch(struct machine *machine, bool is_taken)
{
	int64_t distance = read_signed(&machine->code, 2);

	if (is_taken)
		reader_skip(&machine->code, distance);
}

static uint64_t run(struct machine *machine)
{
	while (reader_has_more(&machine->code) && !machine->failed) {
		uint8_t op = read_unsigned(&machine->code, 1);

		if (op == DW_OP_skip || op == DW_OP_bra)
			branch(machine, op == DW_OP_skip || pop(machine));
		else if (op == DW_OP_drop)
			pop(machine);
		else if (op == DW_OP_swap || op == DW_OP_rot)
			sink(machine, op == DW_OP_swap ? 1 : 2);
		else if (op != DW_OP_nop)
			push(machine, operate(machine, op));
	}
	machine->failed |= machine->code.has_failed;
	return pop(machine);
}

bool location_evaluate(const struct location *where, struct cursor *cursor, const uint64_t *cfa,
		       uint64_t *value)
{
	struct machine machine = { .cursor = cursor };

	if (cfa)
		push(&machine, *cfa);
	switch (where->kind) {
	case LOCATION_CFA:
		*value = pop(&machine) + where->offset;
		break;
	case LOCATION_REGISTER:
		*value = register_value(&machine, where->reg) + where->offset;
		break;
	case LOCATION_EXPRESSION:
		machine.code = reader_of(where->expression, where->expression_size);
		*value = run(&machine);
		break;
	default:
		return false;
	}
	return !machine.failed && (!where->is_in_memory || cursor_read(cursor, *value, value));
}
