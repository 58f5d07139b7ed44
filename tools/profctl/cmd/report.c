// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "cmd/commands.h"
#include "cmd/report_run.h"
#include "output/report/report.h"
#include "profile/lines.h"
#include "source/recording/name.h"

#define TOP_ON_TERMINAL 30

static const struct {
	const char *heading;
	void (*init)(struct totals *totals, const struct profile *profile);
	bool is_flat;
} groupings[] = {
	[BY_FUNCTION] = { "FUNCTION", totals_init_functions, false },
	[BY_MODULE] = { "MODULE", totals_init_modules, false },
	[BY_PROCESS] = { "PROCESS (PID)", totals_init_processes, true },
	[BY_THREAD] = { "THREAD (PID/TID)", totals_init_threads, true },
	[BY_CPU] = { "CPU", totals_init_cpus, true },
	[BY_LINE] = { "LINE (FUNCTION)", NULL, false },
};

static struct error *print_neighbours(const struct report_input *input, const struct totals *totals,
				      const struct report_layout *layout)
{
	const char *callers = input->flags->callers, *callees = input->flags->callees;
	uint32_t called = 0, calling = 0;
	struct error *error = callers ? select_row(totals, callers, &called) : NULL;

	if (!error && callees)
		error = select_row(totals, callees, &calling);
	if (error)
		return error;
	if (callers)
		report_print_neighbours(stdout, input->profiles, totals, called, REPORT_CALLERS,
					layout);
	if (callers && callees)
		putchar('\n');
	if (callees)
		report_print_neighbours(stdout, input->profiles, totals, calling, REPORT_CALLEES,
					layout);
	return NULL;
}

static struct error *print_totals(const struct report_input *input, const struct totals *totals)
{
	const struct flags *flags = input->flags;
	struct report_layout layout = { .heading = groupings[flags->grouping].heading,
					.order = flags->order,
					.top = flags_rows(flags, TOP_ON_TERMINAL),
					.is_flat = groupings[flags->grouping].is_flat };
	struct error *error = NULL;

	if (flags->callers || flags->callees)
		error = print_neighbours(input, totals, &layout);
	else
		report_print_table(stdout, totals, &layout);
	if (error)
		return error;
	putchar('\n');
	report_print_run(stdout, input->profiles);
	report_print_footer(stdout, input->profiles);
	return NULL;
}

static struct error *print(const struct report_input *input)
{
	const struct flags *flags = input->flags;
	struct totals totals;
	struct error *error;

	if (flags->format)
		return output_format_write(flags->format, input->profiles, flags->output);
	if (flags->grouping == BY_LINE)
		lines_init_totals(&totals, input->profiles, input->binaries);
	else
		groupings[flags->grouping].init(&totals, input->profiles);
	error = print_totals(input, &totals);
	totals_deinit(&totals);
	return error;
}

int report_command(const struct flags *flags)
{
	return report_run(flags, print);
}
