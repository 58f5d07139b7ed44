/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* One frame's registers, as far as they are known, and the copied stack. */
#ifndef PROFCTL_UNWIND_CURSOR_H
#define PROFCTL_UNWIND_CURSOR_H

#include <string.h>

#include "binary/cfi/x86_64/i386.h"
#include "unwind/unwind.h"

#define MAX_PENDING_SAVES 128
#define REG_BIT(reg) (1U << (reg))

struct pending_save {
	uint64_t cfa;
	struct saved_slots saved;
};

struct cursor {
	const struct thread_state *state;
	uint64_t pc;
	bool is_return;
	uint8_t word; /* its size in this thread */
	uint32_t known; /* a bit for each register */
	uint64_t regs[ARCH_REG_COUNT];
	uint64_t lowest_sp;
	struct stack_piece window; /* the piece last read; its size counts where a word can start */
	uint64_t missed; /* the last address that no piece held */
	uint64_t goroutine_sp; /* where its stack goes on, once the C that called back has ended */
	unsigned int switches; /* of Go's, between stacks */
	/*
	 * Few rules need more than sp and the frame pointer. So the other registers lag behind by
	 * these frames, until cursor_settle().
	 */
	size_t pending_count;
	struct pending_save pending[MAX_PENDING_SAVES];
};

/* The state must have every register. */
void cursor_init(struct cursor *cursor, const struct thread_state *state);
void cursor_settle(struct cursor *cursor);
bool cursor_move_window(struct cursor *cursor, uint64_t address);

/* Whether the last miss was for want of a higher limit on bytes. */
bool cursor_ran_out(const struct cursor *cursor);

static inline bool cursor_knows(const struct cursor *cursor, uint64_t reg)
{
	return reg < ARCH_REG_COUNT && cursor->known & REG_BIT(reg);
}

static inline bool cursor_knows_sp(const struct cursor *cursor)
{
	return ARCH_IS_X86 || cursor_knows(cursor, ARCH_SP);
}

static inline bool cursor_is_i386(const struct cursor *cursor)
{
	return ARCH_IS_X86 && cursor->word == I386_WORD;
}

static inline bool cursor_read(struct cursor *cursor, uint64_t address, uint64_t *word)
{
	if (address - cursor->window.address >= cursor->window.size &&
	    !cursor_move_window(cursor, address))
		return false;
	memcpy(word, cursor->window.bytes + (address - cursor->window.address), WORD);
	if (cursor_is_i386(cursor))
		*word = (uint32_t)*word;
	return true;
}

/* Loads a register that was saved at this address, in the frame that has this sp. */
static inline void cursor_restore(struct cursor *cursor, int reg, uint64_t address, uint64_t sp)
{
	if (cursor_read(cursor, address, &cursor->regs[reg]))
		cursor->known |= REG_BIT(reg);
	/*
	 * gcc keeps a register's rule after popping it, and the red zone may not have been copied.
	 */
	else if (address >= sp)
		cursor->known &= ~REG_BIT(reg);
}

#endif
