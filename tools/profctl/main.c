// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <signal.h>

#include "cmd/commands.h"

static void do_nothing(int number)
{
	(void)number;
}

/* A write past the limit then just fails. Unlike SIG_IGN, a handler does not pass to commands. */
static void survive_file_size_limit(void)
{
	if (signal(SIGXFSZ, do_nothing) == SIG_IGN)
		signal(SIGXFSZ, SIG_IGN);
}

int main(int argc, char **argv)
{
	survive_file_size_limit();
	return command_line_run(argc, argv);
}
