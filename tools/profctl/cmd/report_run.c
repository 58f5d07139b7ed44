// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "cmd/report_run.h"

#include <err.h>
#include <errno.h>
#include <signal.h>
#include <stdlib.h>

#include "base/text.h"
#include "base/units.h"
#include "cmd/commands.h"
#include "profile/calls.h"
#include "profile/lines.h"
#include "profile/lost_time.h"
#include "source/recording/recording.h"

static bool shows_hits(const struct report_input *input)
{
	return input->flags->format && output_format_shows_hits(input->flags->format);
}

/* A filter on tasks leaves out the time that has none, though some of it may be theirs. */
static void select_and_tell_losses(struct profile *profile, const struct selection *selection,
				   const char *path)
{
	struct selection any_task = *selection;
	char *name = text_escaped(path);
	struct lost_time before, after;

	any_task.pids.count = 0;
	any_task.comm = NULL;
	select_samples(profile, &any_task);
	before = lost_time_weigh(profile);
	select_samples(profile,
		       &(struct selection){ .pids = selection->pids, .comm = selection->comm });
	after = lost_time_weigh(profile);
	if (after.lost_ns)
		warnx("%s: %.3f s (%.1f%%) of the CPU time has no stacks, and counts as " LOST_NAME,
		      name, (double)after.lost_ns / NS_PER_SECOND,
		      100.0 * (double)after.lost_ns / (double)after.all_ns);
	if (before.taskless_ns > after.taskless_ns)
		warnx("%s: the filters leave out %.3f s that was lost in unknown processes", name,
		      (double)(before.taskless_ns - after.taskless_ns) / NS_PER_SECOND);
	free(name);
}

static struct error *load(struct report_input *input, size_t index)
{
	struct profile *profile = &input->profiles[index];
	char *warning = NULL;
	struct error *error = recording_read(profile, input->flags->recordings[index], &warning);
	size_t recorded = profile->sample_count;

	if (warning)
		warnx("%s", warning);
	free(warning);
	if (error)
		return error;
	input->has_gap |= profile->has_gap;
	select_and_tell_losses(profile, &input->flags->selection, input->flags->recordings[index]);
	if (!profile->sample_count && !(shows_hits(input) && profile->call_count)) {
		char *path = text_escaped(input->flags->recordings[index]);

		warnx("%s: %s", path,
		      recorded ? "no sample passes the filters" : "it has no samples");
		free(path);
	}
	if (input->flags->inlines)
		lines_expand_inlines(profile, input->binaries);
	return NULL;
}

static void add_functions(struct totals *sum, const struct profile *profile)
{
	struct totals functions;

	totals_init_functions(&functions, profile);
	for (size_t i = 0; i < functions.count; i++) {
		const struct total *row = &functions.rows[i];
		uint32_t position = totals_row(sum, row->module, row->name, row->kind);

		tally_add(&sum->rows[position].self, row->self);
		tally_add(&sum->rows[position].total, row->total);
	}
	totals_deinit(&functions);
}

/* A function that was hit can be named, though no sample fell in it. */
static void add_hit_functions(struct totals *sum, const struct profile *profile)
{
	for (size_t i = 0; i < profile->call_count; i++) {
		const struct profile_hit *hit = &profile->calls[i].entry;
		char *name = hit_function(profile, hit);
		uint32_t position = totals_row(sum, hit_module(profile, hit), name, CODE_USER);

		sum->rows[position].total.samples++;
		free(name);
	}
}

/* The name must mean the same in both sides of a diff, though one may lack the function. */
static struct error *keep_function(struct report_input *input)
{
	struct totals functions;
	struct error *error;
	uint32_t row;

	totals_init(&functions);
	for (size_t i = 0; i < MAX_RECORDINGS; i++)
		add_functions(&functions, &input->profiles[i]);
	if (shows_hits(input))
		add_hit_functions(&functions, input->profiles);
	error = select_row(&functions, input->flags->function, &row);
	for (size_t i = 0; !error && i < MAX_RECORDINGS; i++)
		select_function(&input->profiles[i], functions.rows[row].module,
				functions.rows[row].name);
	totals_deinit(&functions);
	return error;
}

static struct error *prepare(struct report_input *input)
{
	struct error *error = NULL;

	for (size_t i = 0; !error && i < input->flags->binaries.count; i++)
		error = binaries_offer(input->binaries, input->flags->binaries.items[i]);
	for (size_t i = 0; !error && i < MAX_RECORDINGS && input->flags->recordings[i]; i++)
		error = load(input, i);
	return error || !input->flags->function ? error : keep_function(input);
}

static struct error *load_and_print(report_printer *print, struct report_input *input)
{
	struct error *error;

	input->binaries = binaries_create(BINARIES_KEEP_FILES, stderr_notifier);
	for (size_t i = 0; i < MAX_RECORDINGS; i++)
		profile_init(&input->profiles[i]);
	error = prepare(input) ?: print(input);
	for (size_t i = 0; i < MAX_RECORDINGS; i++)
		profile_deinit(&input->profiles[i]);
	binaries_destroy(input->binaries);
	return error;
}

int report_run(const struct flags *flags, report_printer *print)
{
	struct report_input input = { .flags = flags };
	/* A bad destination is refused before the work. */
	struct error *error =
		flags->format ? output_format_check(flags->format, flags->output) : NULL;

	if (error && error->code == EINVAL)
		return command_misused(flags, error);

	signal(SIGPIPE, SIG_IGN);
	error = error ?: load_and_print(print, &input);
	if (!error && !flags->format)
		error = output_format_close(stdout, NULL);
	return command_finish(error) ?: input.has_gap;
}
