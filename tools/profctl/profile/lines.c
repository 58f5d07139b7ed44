// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "profile/lines.h"

#include <stdlib.h>
#include <string.h>

#include "base/arena.h"
#include "base/memory.h"

/* For the kernel's part and the user's each, so that their sum fits a stack's counts. */
#define MAX_EXPANDED_DEPTH 16384

struct module_sources {
	struct binary *binary; /* NULL until a place in it is asked for */
	uint64_t bias;
};

struct locator {
	const struct profile *profile;
	struct binaries *binaries;
	struct module_sources *modules;
};

static void locator_init(struct locator *locator, const struct profile *profile,
			 struct binaries *binaries)
{
	*locator = (struct locator){ .profile = profile, .binaries = binaries };
	locator->modules = xcalloc(profile->module_count + 1, sizeof(*locator->modules));
}

static void locator_deinit(struct locator *locator)
{
	for (size_t i = 0; i < locator->profile->module_count; i++)
		binary_release(locator->modules[i].binary);
	free(locator->modules);
}

static size_t locate(struct locator *locator, const struct profile_place *place,
		     struct source_frame frames[MAX_SOURCE_FRAMES])
{
	uint32_t index = locator->profile->functions[place->function].module;
	struct module_sources *module = &locator->modules[index];

	if (is_mark_address(place->address)) {
		frames[0] = (struct source_frame){};
		return 1;
	}
	if (!module->binary) {
		module->binary = module_find_binary(locator->binaries, locator->profile, index);
		if (binary_source_map(module->binary))
			module->bias = module_bias(module->binary, locator->profile, index);
		else
			module_report_no_sources(locator->binaries,
						 &locator->profile->modules[index], module->binary);
	}
	return source_map_find(binary_source_map(module->binary),
			       place->address - place->is_return - module->bias, frames);
}

/* The places that one becomes. */
struct expansion {
	uint32_t *places;
	size_t count;
};

struct expander {
	struct profile *profile;
	struct locator locator;
	struct expansion *expansions;
	struct arena arena;
	uint32_t places[2 * MAX_EXPANDED_DEPTH];
};

static uint32_t add_inlined(struct profile *profile, struct profile_place place, const char *name)
{
	struct profile_function function = profile->functions[place.function];

	function.name = name;
	place.function = profile_add_function(profile, &function);
	return profile_add_place(profile, &place);
}

static const struct expansion *expand_place(struct expander *expander, uint32_t index)
{
	struct expansion *expansion = &expander->expansions[index];
	struct source_frame frames[MAX_SOURCE_FRAMES];
	struct profile_place place;

	if (expansion->count)
		return expansion;
	place = expander->profile->places[index];
	expansion->count = locate(&expander->locator, &place, frames);
	expansion->places = arena_alloc(&expander->arena, expansion->count * sizeof(uint32_t));
	for (size_t i = 0; i + 1 < expansion->count; i++)
		expansion->places[i] = add_inlined(expander->profile, place, frames[i].name);
	expansion->places[expansion->count - 1] = index;
	return expansion;
}

static uint16_t expand_part(struct expander *expander, const uint32_t *from, size_t depth,
			    uint32_t *to, bool *truncated)
{
	size_t count = 0;

	for (size_t i = 0; i < depth; i++) {
		const struct expansion *expansion = expand_place(expander, from[i]);

		if (count + expansion->count > MAX_EXPANDED_DEPTH) {
			*truncated = true;
			break;
		}
		memcpy(to + count, expansion->places, expansion->count * sizeof(*to));
		count += expansion->count;
	}
	return count;
}

static uint32_t expand_stack(struct expander *expander, struct profile_stack old)
{
	struct profile_stack new = old;

	new.places = expander->places;
	new.kernel_depth = expand_part(expander, old.places, old.kernel_depth, expander->places,
				       &new.kernel_truncated);
	new.user_depth = expand_part(expander, old.places + old.kernel_depth, old.user_depth,
				     expander->places + new.kernel_depth, &new.user_truncated);
	return profile_add_stack(expander->profile, &new);
}

static bool *mark_sampled_places(const struct profile *profile)
{
	bool *marks = xcalloc(profile->place_count + 1, sizeof(*marks));
	struct tally *tallies = tally_stacks(profile);

	for (size_t i = 0; i < profile->stack_count; i++)
		for (size_t at = 0; tallies[i].samples && at < profile_depth(&profile->stacks[i]);
		     at++)
			marks[profile->stacks[i].places[at]] = true;
	free(tallies);
	return marks;
}

/* The name of an inlined function is final only once its namesakes have been seen. */
static void meet_namesakes(struct locator *locator)
{
	bool *sampled = mark_sampled_places(locator->profile);
	struct source_frame frames[MAX_SOURCE_FRAMES];

	for (size_t i = 0; i < locator->profile->place_count; i++)
		if (sampled[i])
			locate(locator, &locator->profile->places[i], frames);
	free(sampled);
}

void lines_expand_inlines(struct profile *profile, struct binaries *binaries)
{
	uint32_t *numbers = xcalloc(profile->stack_count + 1, sizeof(*numbers));
	struct expander *expander = xcalloc(1, sizeof(*expander));

	expander->profile = profile;
	expander->expansions = xcalloc(profile->place_count + 1, sizeof(struct expansion));
	locator_init(&expander->locator, profile, binaries);
	meet_namesakes(&expander->locator);
	for (size_t i = 0; i < profile->sample_count; i++) {
		uint32_t *stack = &profile->samples[i].stack;

		if (!numbers[*stack])
			numbers[*stack] = 1 + expand_stack(expander, profile->stacks[*stack]);
		*stack = numbers[*stack] - 1;
	}
	locator_deinit(&expander->locator);
	arena_deinit(&expander->arena);
	free(expander->expansions);
	free(expander);
	free(numbers);
}

/* A place that an expansion made has the name of one of the frames at its address. */
static struct source_frame own_frame(struct locator *locator, const struct profile_place *place,
				     const char *name)
{
	struct source_frame frames[MAX_SOURCE_FRAMES];
	size_t count = locate(locator, place, frames), i = 0;

	while (i + 1 < count && strcmp(frames[i].name, name) != 0)
		i++;
	return frames[i];
}

static uint32_t line_row(struct totals *totals, struct locator *locator,
			 const struct profile_place *place)
{
	const struct profile_function *function = &locator->profile->functions[place->function];
	const struct profile_module *module = &locator->profile->modules[function->module];
	struct source_frame frame = own_frame(locator, place, function->name);
	char *name = function_display_name(function);
	char *line = frame.file ? xasprintf("%s:%u (%s)", basename(frame.file), frame.line, name) :
				  xasprintf("? (%s)", name);
	uint32_t row = totals_row(totals, module_display_name(module), line, module->kind);

	free(line);
	free(name);
	return row;
}

void lines_init_totals(struct totals *totals, const struct profile *profile,
		       struct binaries *binaries)
{
	bool *sampled = mark_sampled_places(profile);
	struct locator locator;

	locator_init(&locator, profile, binaries);
	totals_init(totals);
	totals->place_rows = xcalloc(profile->place_count + 1, sizeof(uint32_t));
	for (size_t i = 0; i < profile->place_count; i++)
		if (sampled[i])
			totals->place_rows[i] = line_row(totals, &locator, &profile->places[i]);
	totals_count_stacks(totals, profile);
	locator_deinit(&locator);
	free(sampled);
}
