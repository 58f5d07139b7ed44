/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The options of report, annotate and diff. */
#ifndef PROFCTL_CMD_REPORT_FLAGS_H
#define PROFCTL_CMD_REPORT_FLAGS_H

#include "output/format.h"
#include "profile/select.h"

#define REPORT_FILTERS_HELP \
	"Keep only samples:\n" \
	"      --time FROM-TO   in these seconds since the start, such as 2-3.5, 2- or -10\n" \
	"  -p, --pid LIST       of these processes\n" \
	"      --comm NAME      of threads with this name\n" \
	"      --cpus LIST      on these CPUs, such as 0,4-7\n" \
	"      --function F     whose stacks pass through this function\n"

#define REPORT_BINARIES_HELP \
	"      --binaries PATH  also look for binaries and debug files, by build-id, in this\n" \
	"                       file or below this folder; may be repeated\n"

enum report_verb {
	COMMAND_REPORT = 1,
	COMMAND_ANNOTATE = 2,
	COMMAND_DIFF = 4,
};

enum grouping {
	BY_FUNCTION,
	BY_MODULE,
	BY_PROCESS,
	BY_THREAD,
	BY_CPU,
	BY_LINE,
};

struct report_flags {
	bool help, inlines;
	bool has_top, has_order, has_grouping;
	size_t top; /* 0 for all */
	enum total_order order;
	enum grouping grouping;
	struct selection selection;
	const char *function, *callers, *callees;
	const struct output_format *format;
	const char *output, *source_folder;
	const char **binaries; /* ends in NULL */
	char **operands;
	size_t operand_count;
};

/* Every error is one of usage. Call report_flags_deinit() either way. */
must_check struct error *report_flags_init(struct report_flags *flags, enum report_verb command,
					   int argc, char **argv);
void report_flags_deinit(struct report_flags *flags);

/* Without --top, a terminal gets this many rows, and a file or pipe gets all. */
size_t report_flags_top(const struct report_flags *flags, size_t on_terminal);

#endif
