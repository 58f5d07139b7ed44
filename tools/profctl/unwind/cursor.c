// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "unwind/cursor.h"

/* An address further than this past the copy is garbage, not a large frame. */
#define MAX_FRAME_BYTES (UINT64_C(1) << 30)

void cursor_init(struct cursor *cursor, const struct thread_state *state)
{
	cursor->state = state;
	cursor->pc = state->pc;
	cursor->is_return = false;
	cursor->word = state->is_32bit ? I386_WORD : WORD;
	cursor->known = UINT32_MAX;
	memcpy(cursor->regs, state->regs, sizeof(cursor->regs));
	/* A system call's result has its sign in the upper half. */
	for (int reg = 0; state->is_32bit && reg < ARCH_REG_COUNT; reg++)
		cursor->regs[reg] = (uint32_t)cursor->regs[reg];
	cursor->lowest_sp = cursor->regs[ARCH_SP];
	cursor->window = (struct stack_piece){ 0 };
	cursor->missed = cursor->goroutine_sp = 0;
	cursor->switches = 0;
	cursor->pending_count = 0;
	cursor_move_window(cursor, cursor->lowest_sp);
}

bool cursor_move_window(struct cursor *cursor, uint64_t address)
{
	for (size_t i = 0; i < cursor->state->piece_count; i++) {
		const struct stack_piece *piece = &cursor->state->pieces[i];

		if (piece->size >= WORD && address - piece->address <= piece->size - WORD) {
			cursor->window = *piece;
			cursor->window.size -= WORD - 1;
			return true;
		}
	}
	cursor->missed = address;
	return false;
}

bool cursor_ran_out(const struct cursor *cursor)
{
	const struct thread_state *state = cursor->state;

	for (size_t i = 0; state->pieces_truncated && i < state->piece_count; i++)
		if (cursor->missed && cursor->missed - state->pieces[i].address < MAX_FRAME_BYTES)
			return true;
	return false;
}

/* Only the outermost save matters. One that can't be read was popped already, or is lost. */
static void settle_register(struct cursor *cursor, int slot, int reg)
{
	for (size_t i = cursor->pending_count; i--;) {
		const struct pending_save *save = &cursor->pending[i];
		uint64_t address = save->cfa + save->saved.words[slot] * WORD;

		if (address == save->cfa)
			continue;
		cursor_restore(cursor, reg, address, cursor->lowest_sp);
		return;
	}
}

void cursor_settle(struct cursor *cursor)
{
	static const uint8_t regs[] = { ARCH_SAVED };

	if (!cursor->pending_count)
		return;
	for (int slot = 0; slot < ARCH_SAVED_COUNT; slot++)
		settle_register(cursor, slot, regs[slot]);
	cursor->known &= ARCH_SAVED_MASK | REG_BIT(ARCH_SP) | REG_BIT(ARCH_FP);
	cursor->pending_count = 0;
}
