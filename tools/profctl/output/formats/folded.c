// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "output/formats/writers.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/memory.h"
#include "base/text.h"
#include "frames/print.h"
#include "output/paths.h"

static char *task_label(const char *name)
{
	return text_escaped_for_first(name, ";");
}

/* A leaf that ends so would be read as a line with two counts. */
static bool ends_like_a_count(const char *name)
{
	const char *space = strrchr(name, ' ');

	return space && !space[1 + strspn(space + 1, "0123456789.")];
}

static char *frame_label(const struct store *store, uint32_t frame)
{
	enum code_kind kind = frame_module(store, frame)->kind;
	const char *suffix = kind == CODE_KERNEL ? "_[k]" : kind == CODE_JIT ? "_[j]" : "";
	char *name = function_label(store, frame_function(store, frame));
	char *safe = text_escaped_for(name, !*suffix && ends_like_a_count(name) ? "; " : ";");
	char *label = xasprintf("%s%s", safe, suffix);

	free(safe);
	free(name);
	return label;
}

/* The format has one number, so a sample with twice the shortest period must count as two. */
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
	uint64_t unit = profile->counts.shortest_period_ns;
	struct paths paths;

	paths_init(&paths, profile, &(struct path_labeller){ task_label, frame_label });
	for (size_t i = 0; i < paths.count && !ferror(out); i++)
		print_path(out, &paths, &paths.items[i], unit);
	paths_deinit(&paths);
}
