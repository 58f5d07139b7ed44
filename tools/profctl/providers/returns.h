/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Works out which functions have returned, from the hits of watches, taken in time order. */
#ifndef PROFCTL_PROVIDERS_RETURNS_H
#define PROFCTL_PROVIDERS_RETURNS_H

#include "base/table.h"
#include "binary/cfi/arch.h"
#include "providers/watch.h"
#include "source/event.h"

#define PUSHED_BY_CALL (ARCH_IS_X86 ? WORD : 0)

/* What a hit says of its thread. */
struct thread_at {
	uint32_t pid;
	uint64_t pc;
	const struct hit_argument *arguments;
};

struct function_return {
	const struct return_probe *probe;
	int64_t offset; /* of the instruction that left the function, from its start */
	bool is_in_caller; /* the thread is there already, and not about to return */
};

struct returns {
	struct table chains; /* by process and stack pointer */
	size_t link_count;
	struct function_return *items; /* those of the latest hit, the innermost first */
	size_t count, capacity;
	uint64_t unseen; /* tail calls to unwatched code whose end never showed */
	const struct user_probe *first_unseen;
};

void returns_init(struct returns *returns);
void returns_deinit(struct returns *returns);

/* Sets the items. */
void returns_take(struct returns *returns, const struct watch *watch, const struct thread_at *at);

/* Whether a function's entry was reached by a jump from inside it. */
bool returns_is_restart(const struct returns *returns, const struct thread_at *at);

/* Gives up on the tail calls that have not ended. */
void returns_abandon_all(struct returns *returns);

#endif
