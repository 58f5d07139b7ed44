// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "cmd/annotate.h"

#include <errno.h>
#include <unistd.h>

#include "base/text.h"
#include "cmd/report_run.h"
#include "output/annotate/annotate.h"
#include "source/recording/name.h"

#define DEFAULT_TOP 5

static const char help[] =
	"Usage: profctl annotate [OPTION...] [FILE] FUNCTION\n"
	"Show where a function's samples in a recording (" DEFAULT_RECORDING_NAME
	") fall: by basic block\n"
	"and by instruction, with source lines where there is debug info.\n"
	"\n"
	"      --top N          first list the N hottest blocks (5), or all\n"
	"      --source FOLDER  look for source files here first\n" REPORT_BINARIES_HELP
		REPORT_FILTERS_HELP "\n"
	"FUNCTION is a name, MODULE`NAME, or a part of a C++ name that fits one function.\n"
	"SELF counts samples at an instruction, which often waits for the one before it.\n"
	"UNDER counts those in what it called. Shares are of the function's samples.\n"
	"It needs the binary, and binutils' objdump or another that OBJDUMP names.\n"
	"\n"
	"Examples:\n"
	"  profctl annotate parse_line\n"
	"  profctl annotate server.rec 'libc.so.6`malloc'\n"
	"  profctl annotate --binaries build/ --source ~/src/server server.rec Cache::find\n";

static struct error *take_operands(struct report_input *input)
{
	size_t count = input->flags.operand_count;

	if (count < 1 || count > 2)
		return error_create("name one function, after the recording if there is one");
	input->paths[0] = count == 2 ? input->flags.operands[0] : DEFAULT_RECORDING_NAME;
	return NULL;
}

static struct error *print(const struct report_input *input)
{
	const struct report_flags *flags = &input->flags;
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
	error = select_row(&functions, flags->operands[flags->operand_count - 1], &annotation.row);
	if (!error)
		error = annotate_print(stdout, &annotation);
	totals_deinit(&functions);
	return error;
}

int annotate_command(int argc, char **argv)
{
	static const struct report_steps steps = { COMMAND_ANNOTATE, help, take_operands, print };

	return report_run(&steps, argc, argv);
}
