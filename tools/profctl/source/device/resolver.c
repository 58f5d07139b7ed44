// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "source/device/resolver.h"

#include <stdlib.h>
#include <sys/param.h>

#include "base/memory.h"
#include "source/device/record.h"
#include "target/spaces.h"

struct wish {
	uint32_t frames;
	bool names;
};

struct resolver {
	struct spaces *spaces;
	struct frames frames;
	struct wish wishes[]; /* by probe */
};

struct resolver *resolver_create(struct spaces *spaces, const struct probe_request *probes,
				 size_t probe_count)
{
	struct resolver *resolver =
		xcalloc(1, sizeof(*resolver) + probe_count * sizeof(struct wish));

	resolver->spaces = spaces;
	spaces->files.skips_symbols = true;
	for (size_t i = 0; i < probe_count; i++) {
		resolver->wishes[i].frames = MIN(probes[i].user_frames, MAX_USER_FRAMES);
		resolver->wishes[i].names = probes[i].user_names;
		spaces->files.skips_symbols &= !probes[i].user_names;
	}
	return resolver;
}

void resolver_destroy(struct resolver *resolver)
{
	if (!resolver)
		return;
	known_calls_deinit(&resolver->frames.known);
	free(resolver);
}

static struct frame_chain chain_of(const struct stack *stack)
{
	struct frame_chain chain = { stack->frames, stack->depth, STACK_WHOLE };

	if (stack->truncated)
		chain.end = STACK_TRUNCATED;
	else if (stack->incomplete)
		chain.end = STACK_INCOMPLETE;
	return chain;
}

/* With no layout there is no telling a return address from any other number. */
static void keep_leaf(struct resolver *resolver, const struct thread_state *state)
{
	uint64_t pc = state->regs ? state->pc : state->chain.frames[0];
	struct frames *frames = &resolver->frames;

	frames->walked.addresses[0] = pc;
	frames->walked.keys[0] =
		keys_pack(&resolver->spaces->keys, &(struct place){ .address = pc });
	frames->addresses = frames->walked.addresses;
	frames->keys = frames->walked.keys;
	frames->depth = 1;
	frames->end = STACK_INCOMPLETE;
}

static void walk(const struct thread_state *state, struct user_layout *layout,
		 const struct wish *wish, struct frames *frames)
{
	struct code_finder code = user_layout_finder(layout);

	/* The key of generated code takes reading its process's map. */
	if (!wish->names)
		code.key = NULL;
	frames->limit = wish->frames;
	if (state->regs)
		unwind(state, &code, frames);
	else
		unwind_chain(&state->chain, &code, frames);
}

void resolver_complete(struct resolver *resolver, struct user_side *side, struct event *event)
{
	const struct wish *wish = &resolver->wishes[event->probe];
	struct frames *frames = &resolver->frames;
	struct sample *sample = &event->sample;

	side->state.chain = chain_of(&sample->user_stack);
	sample->layout = side->layout ? spaces_find(resolver->spaces, side->layout) : NULL;
	if (!wish->frames || (!side->state.regs && !side->state.chain.depth))
		return;
	if (sample->layout)
		walk(&side->state, sample->layout, wish, frames);
	else
		keep_leaf(resolver, &side->state);
	sample->user_stack = (struct stack){
		.frames = frames->addresses,
		.depth = frames->depth,
		.truncated = frames->end == STACK_TRUNCATED,
		.incomplete = frames->end == STACK_INCOMPLETE,
	};
	sample->user_keys = wish->names ? frames->keys : NULL;
}
