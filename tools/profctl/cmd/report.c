// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The commands that read recordings: report, annotate and diff. */
#include "base/text.h"
#include "base/units.h"
#include "cmd/commands.h"
#include "cmd/input.h"
#include "frames/short_names.h"
#include "output/annotate/annotate.h"
#include "output/report/report.h"
#include <err.h>
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#define REPORT_ROWS_ON_TERMINAL 30
#define DIFF_ROWS_ON_TERMINAL 15
#define HOTTEST_BLOCKS 5

struct report {
	const struct flags *flags;
	struct binaries *binaries;
	struct input inputs[MAX_RECORDINGS];
	size_t input_count;
	bool needs_native_code;
};

static bool shows_hits(const struct flags *flags)
{
	return flags->format && output_format_shows_hits(flags->format);
}

static void warn_of_lost_time(const struct profile *profile, const char *name)
{
	const struct profile_counts *counts = &profile->counts;

	if (counts->lost_ns)
		warnx("%s: %.3f s (%.1f%%) of the %s has no stacks, and counts as " LOST_NAME, name,
		      (double)counts->lost_ns / NS_PER_SECOND,
		      100.0 * (double)counts->lost_ns / (double)profile->all.weight,
		      profile_time_name(profile));
	if (counts->ownerless_ns)
		warnx("%s: the filters leave out %.3f s that was lost in unknown processes", name,
		      (double)counts->ownerless_ns / NS_PER_SECOND);
}

static bool has_cmdlines(const struct store *store)
{
	for (size_t i = 0; i < store->thread_ids.count; i++)
		if (*store->threads[i].cmdline)
			return true;
	return false;
}

static struct error *check_contents(const struct flags *flags, const struct input *input)
{
	enum grouping grouping = flags->grouping;

	if (!input->recording.run.is_wall &&
	    (flags->selection.only == ONLY_WAITING || grouping == BY_STATE || grouping == BY_WAKER))
		return error_create("it has no waits; record with --wall");
	if ((flags->selection.cmdline || grouping == BY_CMDLINE) && !has_cmdlines(&input->store))
		return error_create("it has no command lines; record with --cmdline");
	return NULL;
}

/* Debug info is slow to read, and makes no difference to a table of processes or the like. */
static bool needs_places(const struct flags *flags, const struct selection *selection)
{
	return flags->grouping == BY_LINE ||
	       (!selection->hides_inlines && (flags->grouping == BY_FUNCTION || flags->function));
}

static struct error *load(const struct report *report, struct input *input, size_t side)
{
	const struct flags *flags = report->flags;
	struct profile *profile = &input->profile;
	struct error *error = input_open_and_name(input, flags, side, report->binaries);
	const char *path = input->recording.path;
	struct selection selection = flags->selection;
	char *name;

	if (error)
		return error;
	error = check_contents(flags, input);
	if (!error && input->recording.run.is_wall != report->inputs->recording.run.is_wall &&
	    selection.only != ONLY_CPU)
		error = error_create("only one side has waits; --only cpu compares their CPU time");
	if (error)
		return text_wrap_error(error, path);
	selection.hides_inlines |= report->needs_native_code;
	if (needs_places(flags, &selection))
		module_files_find_places(&input->files,
					 flags->inlines || flags->grouping == BY_LINE);
	selection.from_ns = input->recording.from_ns;
	selection.to_ns = input->recording.to_ns;
	selection.shows_internals |= report->needs_native_code;
	selection.only = report->needs_native_code ? ONLY_CPU : selection.only;
	selection.keeps_internals = output_format_keeps_internals(flags->format);
	profile_init(profile, &input->recording, &selection, shows_hits(flags) || flags->function);
	name = text_escaped(path);
	warn_of_lost_time(profile, name);
	if (profile->idle_thread_count && flags->format)
		warnx("%s: threads that did nothing but wait are left out (%zu); --all-threads shows them",
		      name, profile->idle_thread_count);
	if (!profile->all.samples && !(shows_hits(flags) && profile->timeline.call_count))
		warnx("%s: %s", name,
		      input->recording.sample_count || profile->lost_count ?
			      "no sample passes the filters" :
			      "it has no samples");
	free(name);
	return NULL;
}

static void add_functions(struct totals *sum, const struct profile *profile)
{
	struct totals functions;

	totals_init_by(&functions, profile, BY_FUNCTION);
	for (size_t i = 0; i < functions.count; i++) {
		const struct total *row = &functions.rows[i];
		uint32_t position = totals_row(sum, row->module, row->name, row->kind);

		sum->rows[position].full_name = row->full_name;
		tally_add(&sum->rows[position].self, row->self);
		tally_add(&sum->rows[position].total, row->total);
	}
	totals_deinit(&functions);
}

/* A function that was hit can be named, though no sample fell in it. */
static void add_hit_functions(struct totals *sum, const struct timeline *timeline)
{
	for (size_t i = 0; i < timeline->call_count; i++) {
		const struct timeline_hit *hit = &timeline->calls[i].entry;
		char *name = hit_function(timeline, hit);
		uint32_t position = totals_row(sum, hit_module(timeline, hit), name, CODE_USER);

		sum->rows[position].total.samples++;
		free(name);
	}
}

/* The name must mean the same in both sides of a diff, though one may lack the function. */
static struct error *keep_function(struct report *report)
{
	struct totals functions;
	struct error *error;
	uint32_t row;

	totals_init(&functions);
	for (size_t i = 0; i < report->input_count; i++)
		add_functions(&functions, &report->inputs[i].profile);
	if (shows_hits(report->flags))
		add_hit_functions(&functions, &report->inputs->profile.timeline);
	error = totals_find_function(&functions, report->flags->function, &row);
	for (size_t i = 0; !error && i < report->input_count; i++)
		profile_keep_function(&report->inputs[i].profile, functions.rows[row].module,
				      functions.rows[row].name);
	totals_deinit(&functions);
	return error;
}

static struct error *load_all(struct report *report)
{
	const struct flags *flags = report->flags;
	struct error *error = input_create_binaries(&report->binaries, &flags->binaries);

	for (size_t i = 0; !error && i < MAX_RECORDINGS && flags->recordings[i].count; i++)
		error = load(report, &report->inputs[report->input_count++], i);
	if (!error && report->input_count > 1 && !flags->selection.has_full_names)
		short_names_set(
			(struct store *[]){ &report->inputs[0].store, &report->inputs[1].store },
			2);
	return error || !flags->function ? error : keep_function(report);
}

static int run(struct report report, struct error *(*print)(struct report *report))
{
	const struct flags *flags = report.flags;
	bool has_gap = false;
	/* A bad destination is refused before the work. */
	struct error *error =
		flags->format ? output_format_check(flags->format, flags->output) : NULL;

	if (error && error->code == EINVAL)
		return command_misused(flags, error);
	signal(SIGPIPE, SIG_IGN);
	error = error ?: load_all(&report) ?: print(&report);
	if (!error && !flags->format)
		error = output_format_close(stdout, NULL);
	for (size_t i = 0; i < report.input_count; i++) {
		has_gap |= report.inputs[i].recording.run.has_gap;
		error = error ?: recording_check(&report.inputs[i].recording);
		input_close(&report.inputs[i]);
	}
	if (report.binaries)
		binaries_destroy(report.binaries);
	return command_finish(error) ?: has_gap;
}

static struct error *print_neighbours(const struct report *report, const struct totals *totals,
				      const struct report_layout *layout)
{
	const char *callers = report->flags->callers, *callees = report->flags->callees;
	uint32_t called = 0, calling = 0;
	struct error *error = callers ? totals_find_function(totals, callers, &called) : NULL;

	if (!error && callees)
		error = totals_find_function(totals, callees, &calling);
	if (error)
		return error;
	if (callers)
		report_print_neighbours(stdout, &report->inputs->profile, totals, called,
					REPORT_CALLERS, layout);
	if (callers && callees)
		putchar('\n');
	if (callees)
		report_print_neighbours(stdout, &report->inputs->profile, totals, calling,
					REPORT_CALLEES, layout);
	return NULL;
}

static struct error *print_totals(const struct report *report, const struct totals *totals)
{
	static const char *const headings[] = {
		[BY_FUNCTION] = "FUNCTION",
		[BY_MODULE] = "MODULE",
		[BY_PROCESS] = "PROCESS (PID)",
		[BY_THREAD] = "THREAD (PID/TID)",
		[BY_CPU] = "CPU",
		[BY_LINE] = "LINE (FUNCTION)",
		[BY_STATE] = "STATE",
		[BY_WAKER] = "REASON IN FUNCTION, FOR WAKER (PID/TID)",
		[BY_COMM] = "NAME",
		[BY_CGROUP] = "CGROUP",
		[BY_HOST] = "HOST",
		[BY_CMDLINE] = "COMMAND LINE",
		[BY_MODE] = "MODE",
	};
	const struct flags *flags = report->flags;
	struct report_layout layout = { .heading = headings[flags->grouping],
					.order = flags->order,
					.top = flags_rows(flags, REPORT_ROWS_ON_TERMINAL),
					.is_flat = !totals->frame_rows,
					.is_uncut = flags->grouping == BY_CMDLINE ||
						    flags->selection.has_full_names };
	struct error *error = NULL;

	if (flags->callers || flags->callees)
		error = print_neighbours(report, totals, &layout);
	else
		report_print_table(stdout, totals, &layout);
	if (error)
		return error;
	putchar('\n');
	report_print_run(stdout, &report->inputs->profile);
	report_print_footer(stdout, &report->inputs->profile);
	return NULL;
}

static struct error *print_report(struct report *report)
{
	const struct flags *flags = report->flags;
	struct input *input = report->inputs;
	struct totals totals;
	struct error *error;

	if (flags->format)
		return output_format_write(flags->format, &input->profile, flags->output);
	totals_init_by(&totals, &input->profile, flags->grouping);
	error = print_totals(report, &totals);
	totals_deinit(&totals);
	return error;
}

int report_command(const struct flags *flags)
{
	return run((struct report){ .flags = flags }, print_report);
}

static struct error *print_annotation(struct report *report)
{
	const struct flags *flags = report->flags;
	struct totals functions;
	struct annotation annotation = { .profile = &report->inputs->profile,
					 .functions = &functions,
					 .files = &report->inputs->files,
					 .source_folder = flags->source_folder,
					 .top = flags->has_top ? flags->top : HOTTEST_BLOCKS };
	struct error *error;

	if (flags->source_folder && access(flags->source_folder, F_OK))
		return text_wrap_error(error_from_errno(errno, "cannot look for sources"),
				       flags->source_folder);
	totals_init_by(&functions, annotation.profile, BY_FUNCTION);
	error = totals_find_function(&functions, flags->operands.items[flags->operands.count - 1],
				     &annotation.row);
	error = error ?: annotate_print(stdout, &annotation);
	totals_deinit(&functions);
	return error;
}

int annotate_command(const struct flags *flags)
{
	return run((struct report){ flags, .needs_native_code = true }, print_annotation);
}

static struct error *print_diff(struct report *report)
{
	const struct profile *before = &report->inputs[0].profile;
	const struct profile *after = &report->inputs[1].profile;
	const struct flags *flags = report->flags;

	if (flags->format)
		return output_format_write_diff(before, after, flags->output);
	diff_print(stdout, before, after,
		   &(struct diff_layout){ flags->order, flags_rows(flags, DIFF_ROWS_ON_TERMINAL),
					  flags->selection.compares_shares,
					  flags->selection.shows_noise });
	return NULL;
}

int diff_command(const struct flags *flags)
{
	return run((struct report){ .flags = flags }, print_diff);
}
