// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "events/resolver.h"

#include <stdlib.h>
#include <sys/param.h>

#include "base/memory.h"
#include "events/record.h"
#include "space/spaces.h"

struct wish {
	uint32_t frames;
	bool names;
};

struct resolver {
	struct spaces *spaces;
	struct frame frames[DTP_MAX_FRAMES];
	uint64_t addresses[DTP_MAX_FRAMES], keys[DTP_MAX_FRAMES];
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
		resolver->wishes[i].frames = MIN(probes[i].user_frames, DTP_MAX_FRAMES);
		resolver->wishes[i].names = probes[i].user_names;
		spaces->files.skips_symbols &= !probes[i].user_names;
	}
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
static void keep_leaf(const struct thread_state *state, struct frames *frames)
{
	uint64_t pc = state->regs ? state->pc : state->chain.frames[0];

	frames->items[0] = (struct frame){ .address = pc };
	frames->depth = 1;
	frames->end = STACK_INCOMPLETE;
}

static void walk(const struct thread_state *state, struct user_layout *layout,
		 struct frames *frames)
{
	const struct code_finder code = user_layout_finder(layout);

	if (!layout)
		keep_leaf(state, frames);
	else if (state->regs)
		unwind(state, &code, frames);
	else
		unwind_chain(&state->chain, &code, frames);
}

static void give_stack(struct resolver *resolver, const struct frames *frames,
		       struct sample *sample)
{
	for (uint32_t i = 0; i < frames->depth; i++)
		resolver->addresses[i] = frames->items[i].address;
	sample->user_stack = (struct stack){
		.frames = resolver->addresses,
		.depth = frames->depth,
		.truncated = frames->end == STACK_TRUNCATED,
		.incomplete = frames->end == STACK_INCOMPLETE,
	};
}

static void give_keys(struct resolver *resolver, const struct frames *frames, struct sample *sample)
{
	for (uint32_t i = 0; i < frames->depth; i++)
		resolver->keys[i] =
			user_layout_key(sample->layout, &resolver->spaces->keys, &frames->items[i]);
	sample->user_keys = resolver->keys;
}

void resolver_complete(struct resolver *resolver, const struct dtp_record *record,
		       struct event *event)
{
	const struct wish *wish = &resolver->wishes[event->probe];
	struct frames frames = { .items = resolver->frames, .limit = wish->frames };
	struct sample *sample = &event->sample;
	struct user_side side;

	record_user_side(record, &side);
	side.state.chain = chain_of(&sample->user_stack);
	sample->layout = side.layout ? spaces_find(resolver->spaces, side.layout) : NULL;
	if (!wish->frames || (!side.state.regs && !side.state.chain.depth))
		return;
	walk(&side.state, sample->layout, &frames);
	give_stack(resolver, &frames, sample);
	if (wish->names)
		give_keys(resolver, &frames, sample);
}
