// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "cmd/top_window.h"

#include <sys/param.h>

#include "base/memory.h"
#include "profile/lost_time.h"
#include "target/spaces.h"

/* A file's size stands for its symbols and unwind tables, which take less. */
#define MAX_CLUTTER_BYTES (UINT64_C(256) << 20)
#define LEAST_FILE_BYTES (UINT64_C(256) << 10)
#define GENERATED_BYTES (UINT64_C(32) << 10)

void top_window_open(struct top_window *window, uint64_t now)
{
	window->profile = xcalloc(1, sizeof(*window->profile));
	profile_init(window->profile);
	window->profile->header = window->header;
	window->profile->header.start_time = now;
	window->builder =
		builder_create(window->profile, window->kernel, window->user, window->facts);
}

struct profile *top_window_close(struct top_window *window, uint64_t now)
{
	struct profile *profile = window->profile;

	if (!profile)
		return NULL;
	builder_rename(window->builder);
	builder_destroy(window->builder);
	profile->end_time = MAX(now, profile->header.start_time);
	lost_time_add(profile);
	window->profile = NULL;
	return profile;
}

/* What is still mapped is no clutter: a fresh source would only read it again. */
static uint64_t clutter_bytes(const struct place *origin)
{
	if (origin->file && !origin->file->regions)
		return MIN(MAX(origin->file->identity.size, LEAST_FILE_BYTES),
			   MAX_CLUTTER_BYTES / 4);
	if (origin->file || (origin->process && origin->process->layouts))
		return 0;
	return GENERATED_BYTES;
}

bool top_window_is_cluttered(const struct top_window *window)
{
	const struct keys *keys = &user_names_spaces(window->user)->keys;
	uint64_t bytes = 0;

	for (size_t i = 0; i < keys->count; i++)
		bytes += clutter_bytes(&keys->origins[i]);
	return bytes > MAX_CLUTTER_BYTES;
}
