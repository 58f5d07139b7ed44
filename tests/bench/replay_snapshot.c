// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <err.h>
#include <execinfo.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "replay_calls.h"

/* Where the module's copy of a main thread's stack ends. */
extern void *stack_end __asm__("__libc_stack_end");

/* Returns the PC. */
static uint64_t read_registers(const mcontext_t *context, uint64_t *regs)
{
#ifdef __x86_64__
	static const int order[] = { REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
				     REG_RBP, REG_RSP, REG_R8,	REG_R9,	 REG_R10, REG_R11,
				     REG_R12, REG_R13, REG_R14, REG_R15 };

	for (size_t i = 0; i < ARRAY_SIZE(order); i++)
		regs[i] = context->gregs[order[i]];
	return context->gregs[REG_RIP];
#else
	memcpy(regs, context->regs, sizeof(context->regs));
	regs[ARCH_SP] = context->sp;
	return context->pc;
#endif
}

static uint32_t measure_chain(const struct snapshot *snapshot)
{
	uint64_t fp = snapshot->regs[ARCH_FP];
	uint32_t depth = 1;

	for (; depth < snapshot->depth; depth++) {
		uint64_t at = (fp - snapshot->regs[ARCH_SP]) / WORD;

		if (at >= snapshot->word_count - 1 ||
		    snapshot->words[at + 1] != snapshot->frames[depth])
			break;
		fp = snapshot->words[at];
	}
	return depth;
}

/* Padding may hold stale copies, so every word that equals a caller counts. */
static void find_returns(struct snapshot *snapshot)
{
	snapshot->return_count = 0;
	for (size_t at = 0; at < snapshot->word_count; at++) {
		uint32_t i = 1;

		while (i < snapshot->depth && snapshot->words[at] != snapshot->frames[i])
			i++;
		if (i == snapshot->depth)
			continue;
		if (snapshot->return_count == ARRAY_SIZE(snapshot->returns))
			errx(1, "too many return addresses on the stack");
		snapshot->returns[snapshot->return_count++] = at;
	}
}

void snapshot_take(struct descent *descent)
{
	struct snapshot *snapshot = descent->snapshot;
	void *frames[1 + MAX_DEPTH];
	size_t bytes;

	snapshot->depth = backtrace(frames, ARRAY_SIZE(frames)) - 1;
	memcpy(snapshot->frames, frames + 1, snapshot->depth * sizeof(*frames));
	snapshot->frames[0] = read_registers(&descent->leaf.uc_mcontext, snapshot->regs);
	bytes = (uintptr_t)stack_end - snapshot->regs[ARCH_SP];
	snapshot->word_count = bytes / WORD;
	snapshot->words = memcpy(xcalloc(1, bytes), stack_end - bytes, bytes);
	snapshot->chain_depth = measure_chain(snapshot);
	find_returns(snapshot);
}

void snapshot_make(struct snapshot *snapshot, void (*descend)(struct descent *descent),
		   uint64_t number, uint32_t depth)
{
	struct descent descent = { .calls = 1, .snapshot = snapshot };
	uint32_t least;

	descend(&descent);
	free(snapshot->words);
	least = snapshot->depth;
	descent.path = number;
	descent.calls = depth > least ? 1 + depth - least : 1;
	descend(&descent);
}
