// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "cmd/input.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

#include "base/units.h"
#include "frames/late_jit.h"

#define MAX_CLOCK_DRIFT_NS (10 * (int64_t)NS_PER_SECOND)

struct error *input_open(struct input *input, const struct recording_request *request)
{
	store_init(&input->store);
	return recording_join(&input->recording, &input->store, request);
}

void input_close(struct input *input)
{
	if (!input->recording.store)
		return;
	profile_deinit(&input->profile);
	recording_deinit(&input->recording);
	store_deinit(&input->store);
}

static bool is_jit_file(const char *path)
{
	return !fnmatch("perf-*.map", basename(path), 0) ||
	       !fnmatch("jit-*.dump", basename(path), 0);
}

struct error *input_create_binaries(struct binaries **binaries, const struct word_list *offered)
{
	struct error *error = NULL;

	*binaries = binaries_create(BINARIES_KEEP_FILES, stderr_notifier);
	for (size_t i = 0; !error && i < offered->count; i++)
		if (!is_jit_file(offered->items[i]))
			error = binaries_offer(*binaries, offered->items[i]);
	return error;
}

/* Any other boot's process of that pid is a namesake. */
static bool is_of_this_boot(const struct run *run)
{
	struct utsname names;
	struct clocks clocks;

	clocks_init(&clocks);
	return !uname(&names) && !strcmp(names.nodename, run->host) &&
	       llabs(clocks_wall_offset(&clocks) - run->wall_offset_ns) < MAX_CLOCK_DRIFT_NS;
}

static struct error *name_generated_code(struct input *input, const struct word_list *offered)
{
	const struct run *run = &input->recording.run;
	const struct late_jit_files files = { offered->items,
					      offered->count,
					      is_of_this_boot(run),
					      { run->start_time, run->end_time },
					      run->wall_offset_ns };

	return late_jit_name_frames(&input->store, &files, &stderr_notifier);
}

struct error *input_open_and_name(struct input *input, const struct flags *flags, size_t side,
				  struct binaries *binaries)
{
	const struct word_list *paths = &flags->recordings[side];
	struct error *error = input_open(
		input, &(struct recording_request){ paths->items, paths->count, flags->times[side],
						    stderr_notifier });

	if (error)
		return error;
	input->files = (struct module_files){ &input->store, binaries,
					      input->recording.run.kernel_release };
	module_files_name_frames(&input->files);
	return name_generated_code(input, &flags->binaries);
}
