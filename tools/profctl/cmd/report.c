// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "cmd/report.h"

#include "cmd/report_run.h"
#include "output/report/report.h"
#include "profile/lines.h"
#include "source/recording/name.h"

#define TOP_ON_TERMINAL 30

static const char help[] =
	"Usage: profctl report [OPTION...] [FILE]\n"
	"List the hottest functions of a recording (" DEFAULT_RECORDING_NAME
	"), or convert it for a viewer.\n"
	"\n"
	"The table:\n"
	"      --top N          at most N rows, or all (30 on a terminal, otherwise all)\n"
	"      --sort KEY       by self (the default), total or name\n"
	"      --by WHAT        a row for each function (the default), module, process,\n"
	"                       thread, cpu or line\n"
	"      --callers F      what calls this function\n"
	"      --callees F      what this function calls\n"
	"Instead of the table:\n"
	"      --format FORMAT  " OUTPUT_FORMAT_NAMES "\n"
	"  -o, --output OUT     write it here\n" REPORT_FILTERS_HELP "Debug info:\n"
	"      --inline         show inlined calls as frames\n" REPORT_BINARIES_HELP "\n"
	"SAMPLES and SELF are the time in a function itself, TOTAL adds all that it calls,\n"
	"and CUMUL sums SELF down the table. [lost] is time whose stacks are not known.\n"
	"The footer says why: dropped (full buffer), missed (late timer) or throttled.\n"
	"F is a name, MODULE`NAME, or a part of a C++ name that fits one function.\n"
	"\n"
	"Examples:\n"
	"  profctl report --top 10\n"
	"  profctl report --by process --time 5-10\n"
	"  profctl report --callers malloc --callees malloc\n"
	"  profctl report --by line --inline --function parse\n"
	"  profctl report --comm nginx --format flamegraph -o nginx.html\n"
	"  profctl report --time 2-3 --format trace-json -o timeline.json\n";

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

static struct error *take_operands(struct report_input *input)
{
	if (input->flags.operand_count > 1)
		return error_create("report reads one recording; to compare two, use profctl diff");
	input->paths[0] =
		input->flags.operand_count ? input->flags.operands[0] : DEFAULT_RECORDING_NAME;
	return NULL;
}

static struct error *print_neighbours(const struct report_input *input, const struct totals *totals,
				      const struct report_layout *layout)
{
	const char *callers = input->flags.callers, *callees = input->flags.callees;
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
	const struct report_flags *flags = &input->flags;
	struct report_layout layout = { .heading = groupings[flags->grouping].heading,
					.order = flags->order,
					.top = report_flags_top(flags, TOP_ON_TERMINAL),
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
	const struct report_flags *flags = &input->flags;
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

int report_command(int argc, char **argv)
{
	static const struct report_steps steps = { COMMAND_REPORT, help, take_operands, print };

	return report_run(&steps, argc, argv);
}
