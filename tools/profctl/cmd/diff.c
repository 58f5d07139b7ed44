// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "cmd/commands.h"
#include "cmd/report_run.h"
#include "output/report/report.h"

#define TOP_ON_TERMINAL 15

static struct error *print(const struct report_input *input)
{
	if (input->flags->format)
		return output_format_write_diff(input->profiles, input->flags->output);
	diff_print(stdout, &input->profiles[0], &input->profiles[1], input->flags->order,
		   flags_rows(input->flags, TOP_ON_TERMINAL));
	return NULL;
}

int diff_command(const struct flags *flags)
{
	return report_run(flags, print);
}
