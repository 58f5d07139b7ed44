// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "output/paths.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/memory.h"

struct gatherer {
	struct paths *paths;
	struct frames frames;
	uint32_t *labels; /* of each frame, and then of each thread */
	size_t *latest; /* for each task's label: its newest path, plus 1 */
	uint32_t stack;
	struct path path; /* of that stack */
};

struct candidate {
	char *text;
	size_t owner;
};

static int compare_candidates(const void *a, const void *b)
{
	return strcmp(((const struct candidate *)a)->text, ((const struct candidate *)b)->text);
}

/* Texts must come in order. */
static uint32_t add_label(struct paths *paths, char *text)
{
	if (paths->label_count && !strcmp(paths->labels[paths->label_count - 1], text)) {
		free(text);
		return paths->label_count - 1;
	}
	paths->labels =
		xgrow(paths->labels, &paths->label_capacity, paths->label_count + 1, sizeof(text));
	paths->labels[paths->label_count] = text;
	return paths->label_count++;
}

/* Places share their function's label, so that there are far fewer texts to make and sort. */
static size_t *find_stand_ins(const struct frames *frames, size_t count)
{
	const struct profile *profile = frames->profile;
	size_t *stand_ins = xcalloc(count, sizeof(*stand_ins));
	size_t *last = xcalloc(profile->function_count, sizeof(*last));

	for (size_t i = 0; i < profile->place_count; i++)
		last[profile->places[i].function] = i;
	for (size_t i = 0; i < count; i++)
		stand_ins[i] = i < profile->place_count ? last[profile->places[i].function] : i;
	free(last);
	return stand_ins;
}

static char *label_text(struct frames *frames, const struct path_labeller *labeller, size_t owner)
{
	char name[TASK_NAME_SIZE];
	struct frame frame;

	if (owner >= frames->count)
		return labeller->task(
			frames_task_name(&frames->profile->threads[owner - frames->count], name));
	frame = frames_get(frames, owner);
	return labeller->frame(&frame);
}

static uint32_t *make_labels(struct paths *paths, struct frames *frames,
			     const struct path_labeller *labeller)
{
	size_t owners = frames->count + frames->profile->thread_count, count = 0;
	size_t *stand_ins = find_stand_ins(frames, owners);
	struct candidate *candidates = xcalloc(owners, sizeof(*candidates));
	uint32_t *labels = xcalloc(owners, sizeof(*labels));

	for (size_t i = 0; i < owners; i++)
		if (stand_ins[i] == i)
			candidates[count++] =
				(struct candidate){ label_text(frames, labeller, i), i };
	qsort(candidates, count, sizeof(*candidates), compare_candidates);
	for (size_t i = 0; i < count; i++)
		labels[candidates[i].owner] = add_label(paths, candidates[i].text);
	for (size_t i = 0; i < owners; i++)
		labels[i] = labels[stand_ins[i]];
	free(candidates);
	free(stand_ins);
	return labels;
}

static void take_stack(struct gatherer *gatherer, uint32_t stack)
{
	size_t depth = frames_list(&gatherer->frames, stack);
	uint32_t *labels = arena_alloc(&gatherer->paths->arena, depth * sizeof(*labels));

	for (size_t i = 0; i < depth; i++)
		labels[i] = gatherer->labels[gatherer->frames.list[depth - 1 - i]];
	gatherer->stack = stack;
	gatherer->path = (struct path){ .depth = depth, .frames = labels };
}

static void gather(void *context, uint32_t stack, uint32_t thread, struct tally tally)
{
	struct gatherer *gatherer = context;
	struct paths *paths = gatherer->paths;
	uint32_t task = gatherer->labels[gatherer->frames.count + thread];
	size_t *latest = &gatherer->latest[task];

	if (!gatherer->path.frames || gatherer->stack != stack)
		take_stack(gatherer, stack);
	if (!*latest || paths->items[*latest - 1].frames != gatherer->path.frames) {
		paths->items = xgrow(paths->items, &paths->capacity, paths->count + 1,
				     sizeof(*paths->items));
		gatherer->path.task = task;
		paths->items[paths->count++] = gatherer->path;
		*latest = paths->count;
	}
	tally_add(&paths->items[*latest - 1].tally, tally);
}

static int compare_paths(const void *first, const void *second)
{
	const struct path *a = first, *b = second;

	if (a->task != b->task)
		return a->task < b->task ? -1 : 1;
	for (size_t i = 0, depth = MIN(a->depth, b->depth); i < depth; i++)
		if (a->frames[i] != b->frames[i])
			return a->frames[i] < b->frames[i] ? -1 : 1;
	return (a->depth > b->depth) - (a->depth < b->depth);
}

static void sort_and_merge(struct paths *paths)
{
	size_t last = 0;

	if (!paths->count)
		return;
	qsort(paths->items, paths->count, sizeof(*paths->items), compare_paths);
	for (size_t i = 1; i < paths->count; i++) {
		if (compare_paths(&paths->items[last], &paths->items[i]))
			paths->items[++last] = paths->items[i];
		else
			tally_add(&paths->items[last].tally, paths->items[i].tally);
	}
	paths->count = last + 1;
}

void paths_init(struct paths *paths, const struct profile *profile,
		const struct path_labeller *labeller)
{
	struct gatherer gatherer = { .paths = paths };

	*paths = (struct paths){ 0 };
	frames_init(&gatherer.frames, profile);
	gatherer.labels = make_labels(paths, &gatherer.frames, labeller);
	gatherer.latest = xcalloc(paths->label_count, sizeof(*gatherer.latest));
	frames_visit(profile, gather, &gatherer);
	free(gatherer.latest);
	free(gatherer.labels);
	frames_deinit(&gatherer.frames);
	sort_and_merge(paths);
}

void paths_deinit(struct paths *paths)
{
	for (size_t i = 0; i < paths->label_count; i++)
		free(paths->labels[i]);
	free(paths->labels);
	free(paths->items);
	arena_deinit(&paths->arena);
}
