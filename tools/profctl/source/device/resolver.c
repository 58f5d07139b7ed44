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
	struct unwound_stack stack;
	uint64_t addresses[MAX_USER_FRAMES], keys[MAX_USER_FRAMES];
	struct wish wishes[]; /* by probe */
};

struct resolver *resolver_create(struct spaces *spaces, const struct probe_request *probes,
				 size_t probe_count)
{
	struct resolver *resolver =
		xcalloc(1, sizeof(*resolver) + probe_count * sizeof(struct wish));
	bool wants_names = false;

	resolver->spaces = spaces;
	for (size_t i = 0; i < probe_count; i++) {
		resolver->wishes[i].frames = MIN(probes[i].user_frames, MAX_USER_FRAMES);
		resolver->wishes[i].names = probes[i].user_names;
		wants_names |= probes[i].user_names;
	}
	binaries_skip_names(spaces->files.binaries, !wants_names);
	return resolver;
}

void resolver_destroy(struct resolver *resolver)
{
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

	resolver->addresses[0] = pc;
	resolver->keys[0] = keys_pack(&resolver->spaces->keys, &(struct place){ .address = pc });
	resolver->stack.depth = 1;
	resolver->stack.end = STACK_INCOMPLETE;
}

static void walk(struct resolver *resolver, const struct thread_state *state,
		 struct user_layout *layout, const struct wish *wish)
{
	const struct code_finder code = user_layout_finder(layout);
	struct unwound_stack *stack = &resolver->stack;

	stack->limit = wish->frames;
	if (state->regs)
		unwind(state, &code, stack);
	else
		unwind_chain(&state->chain, &code, stack);
	for (uint32_t i = 0; i < stack->depth; i++) {
		const struct unwound_frame *frame = &stack->frames[i];

		resolver->addresses[i] = frame->address;
		/* The key of generated code takes reading its process's map. */
		if (wish->names)
			resolver->keys[i] = user_layout_key(layout, frame->region, frame->address,
							    frame->is_return);
	}
}

void resolver_complete(struct resolver *resolver, struct user_side *side, struct event *event)
{
	const struct wish *wish = &resolver->wishes[event->probe];
	const struct unwound_stack *stack = &resolver->stack;
	struct sample *sample = &event->sample;

	side->state.chain = chain_of(&sample->user_stack);
	sample->layout = side->layout ? spaces_find(resolver->spaces, side->layout) : NULL;
	if (!wish->frames || (!side->state.regs && !side->state.chain.depth))
		return;
	if (sample->layout)
		walk(resolver, &side->state, sample->layout, wish);
	else
		keep_leaf(resolver, &side->state);
	sample->user_stack = (struct stack){
		.frames = resolver->addresses,
		.depth = stack->depth,
		.truncated = stack->end == STACK_TRUNCATED,
		.incomplete = stack->end == STACK_INCOMPLETE,
	};
	sample->user_keys = wish->names ? resolver->keys : NULL;
}
