// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "output/formats/writers.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/memory.h"
#include "output/paths.h"

static char *task_label(const char *name)
{
	return frames_escaped_first(name, ";");
}

/* A leaf that ends so would be read as a line with two counts. */
static bool ends_like_a_count(const char *name)
{
	const char *space = strrchr(name, ' ');

	return space && !space[1 + strspn(space + 1, "0123456789.")];
}

static char *frame_label(const struct frame *frame)
{
	const char *suffix = frame->kind == CODE_KERNEL ? "_[k]" :
			     frame->kind == CODE_JIT	? "_[j]" :
							  "";
	char *name = frames_escaped(frame->name,
				    !*suffix && ends_like_a_count(frame->name) ? "; " : ";");
	char *label = xasprintf("%s%s", name, suffix);

	free(name);
	return label;
}

/* The format has one number, so a sample with twice the shortest interval must count as two. */
static uint64_t shortest_interval(const struct profile *profile)
{
	uint64_t shortest = UINT64_MAX;

	for (size_t i = 0; i < profile->sample_count; i++)
		shortest = MIN(shortest,
			       profile->samples[i].interval_ns >> profile->samples[i].doublings ?:
				       UINT64_MAX);
	return shortest;
}

static void print_path(FILE *out, const struct paths *paths, const struct path *path, uint64_t unit)
{
	uint64_t count = path->tally.weight / unit + (path->tally.weight % unit > unit / 2);

	fputs_unlocked(paths->labels[path->task], out);
	for (size_t i = 0; i < path->depth; i++) {
		putc_unlocked(';', out);
		fputs_unlocked(paths->labels[path->frames[i]], out);
	}
	fprintf(out, " %" PRIu64 "\n", MAX(count, path->tally.samples));
}

void folded_write(FILE *out, const struct profile *profile)
{
	uint64_t unit = shortest_interval(profile);
	struct paths paths;

	paths_init(&paths, profile, &(struct path_labeller){ task_label, frame_label });
	for (size_t i = 0; i < paths.count && !ferror(out); i++)
		print_path(out, &paths, &paths.items[i], unit);
	paths_deinit(&paths);
}
