// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "profile/lines.h"

#include <stdlib.h>
#include <string.h>

#include "base/arena.h"

/* For the kernel's part and the user's each, so that their sum fits a stack's counts. */
#define MAX_EXPANDED_DEPTH 16384

struct module_sources {
	struct binary *binary; /* NULL until a frame in it is asked for */
	uint64_t bias;
};

/* The frames that one becomes. */
struct expansion {
	uint32_t *frames;
	size_t count;
	bool is_met;
};

struct locator {
	const struct module_files *files;
	struct store *store;
	bool shows_inlines;
	struct module_sources *modules;
	struct expansion *expansions; /* by frame */
	struct arena arena;
	uint32_t frames[2 * MAX_EXPANDED_DEPTH];
};

static struct module_sources *find_sources(struct locator *locator, uint32_t id)
{
	struct module_sources *module = &locator->modules[id];

	if (module->binary)
		return module;
	module->binary = module_find_binary(locator->files, id);
	if (binary_source_map(module->binary))
		module_bias(locator->files, id, module->binary, &module->bias);
	else
		module_report_no_sources(locator->files->binaries, &locator->store->modules[id],
					 module->binary);
	return module;
}

static size_t locate(struct locator *locator, uint32_t id,
		     struct source_frame places[MAX_SOURCE_FRAMES])
{
	const struct module_sources *module;

	places[0] = (struct source_frame){};
	if (id < FIXED_FRAMES)
		return 1;
	if (frame_is_script(locator->store, id)) {
		places->line = locator->store->frames[id].address;
		places->file = places->line ? frame_module(locator->store, id)->path : NULL;
		return 1;
	}
	module = find_sources(locator, frame_function(locator->store, id)->module);
	return source_map_find(binary_source_map(module->binary),
			       frame_lookup_address(&locator->store->frames[id]) - module->bias,
			       places);
}

/* The last of the places is the function's own, and the others are calls inlined into it. */
static uint32_t add_located(struct locator *locator, uint32_t id, const struct source_frame *place)
{
	struct store *store = locator->store;
	struct code_function function = *frame_function(store, id);
	struct frame frame = store->frames[id];

	if (place->name) {
		function.name = place->name;
		frame.function = store_add_function(store, &function);
	}
	frame.source_file = place->file ? store_add_text(store, place->file) : NULL;
	frame.line = place->line;
	return store_add_frame(store, &frame);
}

static const struct expansion *expand_frame(struct locator *locator, uint32_t id)
{
	struct expansion *expansion = &locator->expansions[id];
	struct source_frame places[MAX_SOURCE_FRAMES];
	size_t count, first;

	if (expansion->count)
		return expansion;
	count = locate(locator, id, places);
	first = locator->shows_inlines ? 0 : count - 1;
	expansion->frames = arena_alloc(&locator->arena, (count - first) * sizeof(uint32_t));
	for (size_t i = first; i < count; i++)
		expansion->frames[expansion->count++] = add_located(locator, id, &places[i]);
	return expansion;
}

static void expand_part(struct locator *locator, struct stack_part *part, const uint32_t *from,
			uint32_t *to)
{
	size_t count = 0;

	for (size_t i = 0; i < part->depth; i++) {
		const struct expansion *expansion = expand_frame(locator, from[i]);

		if (count + expansion->count > MAX_EXPANDED_DEPTH) {
			part->truncated = true;
			break;
		}
		memcpy(to + count, expansion->frames, expansion->count * sizeof(*to));
		count += expansion->count;
	}
	part->depth = count;
}

static uint32_t expand_stack(void *context, uint32_t id)
{
	struct locator *locator = context;
	const struct stack old = locator->store->stacks[id];
	struct stack new = old;

	new.frames = locator->frames;
	expand_part(locator, &new.kernel, old.frames, locator->frames);
	expand_part(locator, &new.user, old.frames + old.kernel.depth,
		    locator->frames + new.kernel.depth);
	return store_add_stack(locator->store, &new);
}

static uint32_t meet_stack(void *context, uint32_t id)
{
	struct locator *locator = context;
	const struct stack *stack = &locator->store->stacks[id];
	struct source_frame places[MAX_SOURCE_FRAMES];

	for (uint32_t i = 0; i < stack_depth(stack); i++) {
		uint32_t frame = stack->frames[i];

		if (!locator->expansions[frame].is_met)
			locate(locator, frame, places);
		locator->expansions[frame].is_met = true;
	}
	return id;
}

/* The name of an inlined function is final only once its namesakes have been seen. */
static void meet_namesakes(struct locator *locator, struct profile *profile)
{
	profile_replace_stacks(profile, meet_stack, locator);
}

void lines_add(struct profile *profile, const struct module_files *files, bool shows_inlines)
{
	struct locator *locator = xcalloc(1, sizeof(*locator));
	struct store *store = profile->store;

	locator->files = files;
	locator->store = store;
	locator->shows_inlines = shows_inlines;
	locator->modules = xcalloc(store->module_ids.count, sizeof(*locator->modules));
	locator->expansions = xcalloc(store->frame_ids.count, sizeof(*locator->expansions));
	if (shows_inlines)
		meet_namesakes(locator, profile);
	profile_replace_stacks(profile, expand_stack, locator);
	for (size_t i = 0; i < store->module_ids.count; i++)
		binary_release(locator->modules[i].binary);
	arena_deinit(&locator->arena);
	free(locator->expansions);
	free(locator->modules);
	free(locator);
}
