// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "profile/lines.h"

#include <stdlib.h>
#include <string.h>

#include "base/arena.h"
#include "base/memory.h"

/* For the kernel's part and the user's each, so that their sum fits a stack's counts. */
#define MAX_EXPANDED_DEPTH 16384

/* The frames that one becomes, the innermost first. */
struct expansion {
	uint32_t *frames; /* NULL until they are needed */
	size_t count;
};

struct expander {
	struct store *store;
	struct expansion *expansions; /* by frame */
	struct names declarations; /* of the inlined functions, by module and name */
	struct names ambiguous; /* those that have several */
	struct arena arena;
	uint32_t frames[2 * MAX_EXPANDED_DEPTH];
};

static void set_line(struct store *store, struct frame *frame, const struct source_frame *place)
{
	frame->source_file = place->file ? store_add_text(store, place->file) : NULL;
	frame->line = place->line;
}

/* The last of its places is the function's own. Returns whether it has others. */
static bool add_own_line(struct store *store, uint32_t id)
{
	const struct places *places = frame_places(store, id);
	struct frame *frame = &store->frames[id];

	if (frame_is_script(store, id) && frame->address)
		set_line(store, frame,
			 &(struct source_frame){ .file = frame_module(store, id)->path,
						 .line = frame->address });
	else if (places)
		set_line(store, frame, &places->items[places->count - 1]);
	return places && places->count > 1;
}

static char *key_of(const struct store *store, uint32_t frame, const struct source_frame *place)
{
	return xasprintf("%s`%s", frame_module(store, frame)->name, place->name);
}

/* Overloads, closures and the static functions of several files can have one name. */
static void find_namesakes(struct expander *expander, uint32_t frame)
{
	const struct places *places = frame_places(expander->store, frame);

	for (size_t i = 0; places && i < places->count - 1; i++) {
		const char *declaration = places->items[i].declaration ?: "";
		char *key = key_of(expander->store, frame, &places->items[i]);
		const char *first = names_find(&expander->declarations, key);

		if (!first)
			names_add(&expander->declarations, key, (void *)declaration);
		else if (strcmp(first, declaration) != 0 && !names_find(&expander->ambiguous, key))
			names_add(&expander->ambiguous, key, (void *)declaration);
		free(key);
	}
}

static uint32_t add_inlined(struct expander *expander, uint32_t id,
			    const struct source_frame *place)
{
	struct store *store = expander->store;
	const struct code_function *host = frame_function(store, id);
	char *key = key_of(store, id, place);
	char *name = place->declaration && names_find(&expander->ambiguous, key) ?
			     xasprintf("%s [%s]", place->name, place->declaration) :
			     xstrdup(place->name);
	struct frame frame = store->frames[id];

	frame.function =
		store_add_function(store, &(struct code_function){ name, host->start, host->module,
								   .is_inlined = true });
	set_line(store, &frame, place);
	free(name);
	free(key);
	return store_add_frame(store, &frame);
}

static const struct expansion *expand_frame(struct expander *expander, uint32_t id)
{
	struct expansion *expansion = &expander->expansions[id];
	const struct places *places = frame_places(expander->store, id);

	if (expansion->frames)
		return expansion;
	expansion->count = places ? places->count : 1;
	expansion->frames = arena_alloc(&expander->arena, expansion->count * sizeof(uint32_t));
	for (size_t i = 0; i < expansion->count - 1; i++)
		expansion->frames[i] = add_inlined(expander, id, &places->items[i]);
	expansion->frames[expansion->count - 1] = id;
	return expansion;
}

static void expand_part(struct expander *expander, struct stack_part *part, const uint32_t *from,
			uint32_t *to)
{
	size_t count = 0;

	for (size_t i = 0; i < part->depth; i++) {
		const struct expansion *expansion = expand_frame(expander, from[i]);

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
	struct expander *expander = context;
	const struct stack old = expander->store->stacks[id];
	struct stack new = old;

	new.frames = expander->frames;
	expand_part(expander, &new.kernel, old.frames, expander->frames);
	expand_part(expander, &new.user, old.frames + old.kernel.depth,
		    expander->frames + new.kernel.depth);
	return store_add_stack(expander->store, &new);
}

static void add_inlines(struct profile *profile)
{
	struct expander *expander = xcalloc(1, sizeof(*expander));
	struct store *store = profile->store;

	expander->store = store;
	expander->expansions = xcalloc(store->frame_ids.count, sizeof(*expander->expansions));
	names_init(&expander->declarations);
	names_init(&expander->ambiguous);
	for (uint32_t frame = FIXED_FRAMES; frame < store->frame_ids.count; frame++)
		find_namesakes(expander, frame);
	profile_replace_stacks(profile, expand_stack, expander);
	names_deinit(&expander->ambiguous);
	names_deinit(&expander->declarations);
	arena_deinit(&expander->arena);
	free(expander->expansions);
	free(expander);
}

void lines_add(struct profile *profile, bool shows_inlines)
{
	bool has_inlines = false;

	for (uint32_t frame = FIXED_FRAMES; frame < profile->store->frame_ids.count; frame++)
		has_inlines |= add_own_line(profile->store, frame);
	if (has_inlines && shows_inlines)
		add_inlines(profile);
}
