// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "cmd/diff.h"

#include "cmd/report_run.h"
#include "output/report/report.h"

#define TOP_ON_TERMINAL 15

static const char help[] =
	"Usage: profctl diff [OPTION...] A B\n"
	"Rank the functions whose share of the samples grew or shrank from recording A to B.\n"
	"\n"
	"      --top N          at most N rows each way, or all (15 on a terminal, otherwise\n"
	"                       all)\n"
	"      --sort KEY       compare self (the default) or total shares\n"
	"      --format flamegraph\n"
	"                       draw B, coloured by how each share changed\n"
	"  -o, --output OUT     write that here\n"
	"      --inline         show inlined calls as frames\n" REPORT_BINARIES_HELP
		REPORT_FILTERS_HELP "\n"
	"Functions are matched by module and name, so A and B may be of different builds,\n"
	"lengths and rates. Changes are in percentage points. Filters apply to both.\n"
	"\n"
	"Examples:\n"
	"  profctl diff before.rec after.rec\n"
	"  profctl diff --sort total --comm nginx before.rec after.rec\n"
	"  profctl diff --format flamegraph -o change.html before.rec after.rec\n";

static struct error *take_operands(struct report_input *input)
{
	const struct report_flags *flags = &input->flags;

	if (flags->operand_count != 2)
		return error_create("name two recordings, the earlier first");
	if (flags->order == ORDER_NAME)
		return error_create("diff ranks changes: --sort takes self or total");
	if (flags->format && flags->format != output_format_find("flamegraph"))
		return error_create("diff has only one --format: flamegraph");
	input->paths[0] = flags->operands[0];
	input->paths[1] = flags->operands[1];
	return NULL;
}

static struct error *print(const struct report_input *input)
{
	if (input->flags.format)
		return output_format_write_diff(input->profiles, input->flags.output);
	diff_print(stdout, &input->profiles[0], &input->profiles[1], input->flags.order,
		   report_flags_top(&input->flags, TOP_ON_TERMINAL));
	return NULL;
}

int diff_command(int argc, char **argv)
{
	static const struct report_steps steps = { COMMAND_DIFF, help, take_operands, print };

	return report_run(&steps, argc, argv);
}
