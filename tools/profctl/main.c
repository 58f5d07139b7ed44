// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <string.h>

#include "base/memory.h"
#include "cmd/annotate.h"
#include "cmd/background.h"
#include "cmd/background_start.h"
#include "cmd/diff.h"
#include "cmd/doctor.h"
#include "cmd/read.h"
#include "cmd/record.h"
#include "cmd/report.h"
#include "cmd/script.h"
#include "cmd/top.h"

static const struct {
	const char *name;
	int (*run)(int argc, char **argv);
} commands[] = {
	{ "annotate", annotate_command }, { "diff", diff_command },
	{ "doctor", doctor_command },	  { "read", read_command },
	{ "record", record_command },	  { "report", report_command },
	{ "start", start_command },	  { "status", status_command },
	{ "stop", stop_command },	  { "top", top_command },
};

int main(int argc, char **argv)
{
	for (size_t i = 0; argc > 1 && i < ARRAY_SIZE(commands); i++)
		if (strcmp(argv[1], commands[i].name) == 0)
			return commands[i].run(argc - 1, argv + 1);
	return script_command(argc, argv);
}
