// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <errno.h>
#include <unistd.h>

#include "base/text.h"
#include "cmd/commands.h"
#include "cmd/report_run.h"
#include "output/annotate/annotate.h"
#include "source/recording/name.h"

#define DEFAULT_TOP 5

static struct error *print(const struct report_input *input)
{
	const struct flags *flags = input->flags;
	struct totals functions;
	struct annotation annotation = { .profile = input->profiles,
					 .functions = &functions,
					 .binaries = input->binaries,
					 .source_folder = flags->source_folder,
					 .top = flags->has_top ? flags->top : DEFAULT_TOP };
	struct error *error;

	if (flags->source_folder && access(flags->source_folder, F_OK))
		return text_wrap_error(error_from_errno(errno, "cannot look for sources"),
				       flags->source_folder);
	totals_init_functions(&functions, input->profiles);
	error = select_row(&functions, flags->operands.items[flags->operands.count - 1],
			   &annotation.row);
	if (!error)
		error = annotate_print(stdout, &annotation);
	totals_deinit(&functions);
	return error;
}

int annotate_command(const struct flags *flags)
{
	return report_run(flags, print);
}
